import json

import numpy as np

from gainscope.app.dashboard.transport import encode_messages


def test_arrays_share_one_buffer_at_aligned_offsets():
    arrays = [np.array([1, 2, 3], np.uint8), np.array([0.5, 1.5])]
    text, buffer = encode_messages([("topic", arrays)])
    ((_, references),) = json.loads(text)
    assert [reference["offset"] for reference in references] == [0, 8]
    for reference, expected in zip(references, arrays, strict=True):
        array = np.frombuffer(buffer, reference["$array"], reference["length"], reference["offset"])
        assert array.tolist() == expected.tolist()


def test_an_unencodable_payload_becomes_a_notice_and_the_others_are_sent():
    (text,) = encode_messages([("invalid", object()), ("valid", np.int64(1))])
    (topic, notice), valid_message = json.loads(text)
    assert (topic, notice["error"], valid_message) == ("notice", True, ["valid", 1])
