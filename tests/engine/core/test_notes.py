from gainscope.engine.core.notes import Note, get_sheet_name, group_notes


def test_display_text_starts_with_the_column_name():
    assert str(Note("Skipped 1 row.")) == "Skipped 1 row."
    assert str(Note("dates read day-first.", "it's")) == '"it\'s": dates read day-first.'


def test_group_notes_joins_the_sentences_of_each_column():
    notes = [Note("first.", "x"), Note("File."), Note("only.", ""), Note("second.", "x")]
    assert group_notes(notes) == (["File."], {"x": "First. Second.", "": "Only."})


def test_structure_does_not_depend_on_text():
    notes = [Note("'x': a file note."), Note("Read 'a'; the file also has 'b' (--sheet).")]
    assert get_sheet_name(notes) is None
    assert group_notes(notes)[1] == {}
    assert get_sheet_name([*notes, Note("Any text.", sheet_name="2024")]) == "2024"
