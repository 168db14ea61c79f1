"""The contract with Bokeh's undocumented API. A failure means that an upgrade has changed it."""

from bokeh.core.serialization import Serializer
from bokeh.document import Document

from gainscope.app.dashboard.bokeh_adapter import send_message


def test_a_message_is_a_document_event_with_binary_buffers():
    document, events = Document(), []
    document.on_change(lambda event: events.append(event))
    send_message(document, "channel", ["text", b"bytes"])
    (event,) = events
    serializer = Serializer()
    encoded = event.to_serializable(serializer)
    assert (encoded["kind"], encoded["msg_type"]) == ("MessageSent", "channel")
    assert encoded["msg_data"][0] == "text"
    assert [buffer.to_bytes() for buffer in serializer.buffers] == [b"bytes"]
