import assert from "node:assert/strict";
import {test} from "node:test";

import * as transport from "../../app/static/core/transport.js";

const {callCommand, sendCommand, sendQuery} = transport;

/** Open a new connection, and return the list that collects its later outgoing messages. */
function openMockConnection() {
  const messages = [];
  transport.closeConnection("retrying");
  transport.openConnection((text) => messages.push(JSON.parse(text)));
  assert.equal(messages.pop().name, "hello");
  return messages;
}

function receiveReply({name, number}, result, error = null) {
  transport.receiveMessage(JSON.stringify([["reply", {name, number, result, error}]]));
}

test("commands are sent in order, and only callCommand requests a reply", async () => {
  const messages = openMockConnection();
  const promise = callCommand("selection.condition", {text: "x = 1"});
  const number = sendCommand("selection.clear");
  assert.deepEqual(messages, [
    {number: number - 1, name: "selection.condition", arguments: {text: "x = 1"}, reply: true},
    {number, name: "selection.clear", arguments: {}, reply: false},
  ]);
  receiveReply(messages[0], {});
  assert.deepEqual(await promise, {});
});

test("commands of the same name each get their own reply", async () => {
  const messages = openMockConnection();
  const promises = ["a", "b"].map((name) => callCommand("views.save", {name}));
  for (const message of messages) receiveReply(message, message.arguments.name);
  assert.deepEqual(await Promise.all(promises), ["a", "b"]);
});

test("a newer query supersedes only the pending query of the same name", async () => {
  const messages = openMockConnection();
  const promises = ["views.all", "tree.targets", "views.all"].map((name) => sendQuery(name));
  messages.forEach((message, index) => receiveReply(message, index));
  assert.deepEqual(await Promise.all(promises), [null, 1, 2]);
});

test("an error reply rejects with the server's message", async () => {
  const messages = openMockConnection();
  const promise = callCommand("views.delete", {id: "a"});
  receiveReply(messages[0], null, "No such view.");
  await assert.rejects(promise, {message: "No such view."});
});

test("a lost connection rejects commands and resolves queries to null", async () => {
  openMockConnection();
  const [command, query] = [callCommand("rule.select"), sendQuery("views.all")];
  transport.closeConnection("closed");
  const expectedError = {message: transport.DISCONNECTED_MESSAGE};
  await assert.rejects(command, expectedError);
  await assert.rejects(callCommand("rule.select"), expectedError);
  assert.deepEqual([await query, await sendQuery("views.all")], [null, null]);
  assert.equal(sendCommand("rule.select"), null);
});

test("a batch emits only its last status", () => {
  openMockConnection();
  const number = sendCommand("selection.clear");
  assert.equal(transport.isAcknowledged(), false);
  const statuses = [];
  transport.onTopic("status", (status) => statuses.push(status));
  const batch = [number - 1, number].map((acknowledged) => ["status", {acknowledged}]);
  transport.receiveMessage(JSON.stringify(batch));
  assert.deepEqual(statuses, [{acknowledged: number}]);
  assert.equal(transport.isAcknowledged(), true);
});

test("array references decode to typed arrays over the buffer", () => {
  const payload = {rest: {x: {$array: "float32", offset: 8, length: 2}, y: null}};
  const {buffer} = new Float32Array([0, 0, 1.5, 2.5]);
  transport.receiveMessage(JSON.stringify([["scatter", payload]]), buffer);
  assert.deepEqual(transport.getPayload("scatter").rest, {
    x: new Float32Array([1.5, 2.5]),
    y: null,
  });
});
