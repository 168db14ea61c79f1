"""The protocol declared in app/static/types agrees with the server.

tsc checks the scripts against the same declarations, so the two sides agree with each other.
"""

import re
from pathlib import Path

import msgspec
import pytest

from gainscope.app.dashboard.handlers import get_handlers
from gainscope.app.page import FEATURE_TYPES

STATIC_DIRECTORY = Path(__file__).parents[2] / "app" / "static"
INTERFACE_PATTERN = re.compile(r"^  interface (\w+)(?: extends (\w+))? \{\n(.*?)^  \}", re.M | re.S)


def read_interfaces(filename):
    """Return `{name: (base name, body)}` for each interface in a declaration file."""
    text = (STATIC_DIRECTORY / "types" / filename).read_text("utf-8")
    interfaces = {name: (base, body) for name, base, body in INTERFACE_PATTERN.findall(text)}
    assert len(interfaces) == len(re.findall(r"^ *interface ", text, re.M))
    return interfaces


def read_signatures(interface_name):
    """Return `{request name: {argument: is_required}}` for `Commands` or `Queries`."""
    _, body = read_interfaces("protocol.d.ts")[interface_name]
    return {
        name: {argument: not mark for argument, mark in re.findall(r"(\w+)(\??):", arguments)}
        for name, arguments in re.findall(r'"([\w.]+)"\((?:args:)?(.*?)\):', body, re.S)
    }


def find_app_structs(base=msgspec.Struct):
    for struct in base.__subclasses__():
        if struct.__module__.startswith("gainscope.app."):
            yield struct
        yield from find_app_structs(struct)


@pytest.fixture(scope="module")
def handlers():
    # Listing handlers needs no session, so the features are left uninitialized.
    features = [object.__new__(feature_type) for feature_type in FEATURE_TYPES]
    return {
        name: handler
        for feature in features
        for name, handler in get_handlers(feature, f"{feature.name}.").items()
    }


@pytest.mark.parametrize(
    ("interface_name", "kind"), [("Commands", "command"), ("Queries", "query")]
)
def test_declared_requests_are_exactly_the_handlers_of_that_kind(handlers, interface_name, kind):
    expected = {name for name, handler in handlers.items() if handler.kind == kind}
    assert set(read_signatures(interface_name)) == expected


def test_declared_arguments_are_accepted_and_include_the_required_ones(handlers):
    for name, arguments in (read_signatures("Commands") | read_signatures("Queries")).items():
        fields = msgspec.structs.fields(handlers[name].arguments_type)
        assert set(arguments) <= {field.encode_name for field in fields}, name
        assert all(arguments.get(field.encode_name) for field in fields if field.required), name


def test_every_handler_is_named_in_a_script(handlers):
    scripts = "".join(path.read_text("utf-8") for path in STATIC_DIRECTORY.rglob("*.js"))
    # Shared components interpolate the feature's name, as in `${feature}.options`.
    unused_names = [
        name
        for name in handlers
        if f'"{name}"' not in scripts and f"}}.{name.partition('.')[2]}`" not in scripts
    ]
    assert unused_names == []


def test_declared_payload_keys_are_fields_of_the_struct_of_that_name():
    structs = {struct.__name__: struct for struct in find_app_structs()}
    for name, (base_name, body) in read_interfaces("payloads.d.ts").items():
        struct = structs.get(name) or structs.get(base_name)
        assert struct, f"No Struct is named {name}."
        keys = set(re.findall(r"^    (\w+)\??:", body, re.M))
        assert keys <= set(struct.__struct_encode_fields__), name


def test_every_feature_has_a_script_and_every_script_a_feature():
    script_names = {path.stem for path in (STATIC_DIRECTORY / "features").glob("*.js")}
    assert script_names == {feature_type.name for feature_type in FEATURE_TYPES}
