// The message protocol: commands and queries go to the server, and payloads come back by topic.
// types/protocol.d.ts declares every name, argument and payload.

export const DISCONNECTED_MESSAGE = "The server cannot be reached. Try again.";

const TYPED_ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
};

/**
 * @typedef {object} PendingRequest
 * @property {string} name
 * @property {boolean} isQuery
 * @property {(result: unknown) => void} resolve
 * @property {(error: Error) => void} reject
 */

/** @type {Map<string, ((payload: never) => void)[]>} */
const listeners = new Map();
/** @type {Partial<Protocol.Topics>} */
const payloads = {};
/** @type {Map<number, PendingRequest>} Keyed by sequence number. */
const pendingRequests = new Map();
/** @type {((text: string) => void) | null} Null while the connection is down. */
let sendText = null;
let lastSequenceNumber = 0;

/**
 * Call `listener` with each later payload of `topic`.
 * @template {keyof Protocol.Topics} Topic
 * @param {Topic} topic
 * @param {(payload: Protocol.Topics[Topic]) => void} listener
 */
export function onTopic(topic, listener) {
  listeners.set(topic, [...(listeners.get(topic) ?? []), listener]);
}

/**
 * Store `payload` and call the listeners of `topic`. Nothing is sent to the server.
 * @template {keyof Protocol.Topics} Topic
 * @param {Topic} topic
 * @param {Protocol.Topics[Topic]} payload
 */
export function emitTopic(topic, payload) {
  payloads[topic] = payload;
  for (const listener of listeners.get(topic) ?? []) listener(/** @type {never} */ (payload));
}

/**
 * Return the latest payload of `topic`, or undefined before the first.
 * @template {keyof Protocol.Topics} Topic
 * @param {Topic} topic
 */
export const getPayload = (topic) => payloads[topic];

/**
 * Return the latest payload of `topic`. Throws if there is none, or if it is null.
 * @template {keyof Protocol.Topics} Topic
 * @param {Topic} topic
 */
export function requirePayload(topic) {
  const payload = payloads[topic];
  if (payload == null) throw new TypeError(`The topic "${topic}" has no payload.`);
  return /** @type {NonNullable<Protocol.Topics[Topic]>} */ (payload);
}

/** Return true if the server has applied every command sent so far. */
export const isAcknowledged = () => payloads.status?.acknowledged === lastSequenceNumber;

/** @param {string} name @param {object} args @param {boolean} reply */
function sendMessage(name, args, reply) {
  if (!sendText) {
    if (!reply) emitTopic("unsent", name);
    return null;
  }
  const number = ++lastSequenceNumber;
  sendText(JSON.stringify({number, name, arguments: args, reply}));
  emitTopic("sent", name);
  return number;
}

/**
 * Send a command. The server applies commands in order, and publishes any error as a notice.
 * @template {keyof Protocol.Commands} Name
 * @param {Name} name
 * @param {Parameters<Protocol.Commands[Name]>} args
 * @returns {number | null} The sequence number, or null if the connection is down.
 */
export const sendCommand = (name, ...args) => sendMessage(name, args[0] ?? {}, false);

/**
 * Send a command and resolve to its result. Rejects with a message for the user if the command
 * fails or the connection is down.
 * @template {keyof Protocol.Commands} Name
 * @param {Name} name
 * @param {Parameters<Protocol.Commands[Name]>} args
 */
export function callCommand(name, ...args) {
  const result = sendRequest(name, args[0] ?? {}, false);
  return /** @type {Promise<ReturnType<Protocol.Commands[Name]>>} */ (result);
}

/**
 * Send a read-only query and resolve to its result. Resolves to null if a newer query of the same
 * `name` supersedes it or the connection is down. Rejects with a message for the user if it fails.
 * @template {keyof Protocol.Queries} Name
 * @param {Name} name
 * @param {Parameters<Protocol.Queries[Name]>} args
 */
export function sendQuery(name, ...args) {
  for (const [number, request] of pendingRequests) {
    if (request.name !== name) continue;
    pendingRequests.delete(number);
    request.resolve(null);
  }
  const result = sendRequest(name, args[0] ?? {}, true);
  return /** @type {Promise<ReturnType<Protocol.Queries[Name]> | null>} */ (result);
}

/** @param {string} name @param {object} args @param {boolean} isQuery */
function sendRequest(name, args, isQuery) {
  return new Promise((resolve, reject) => {
    const request = {name, isQuery, resolve, reject};
    const number = sendMessage(name, args, true);
    if (number === null) abortRequest(request);
    else pendingRequests.set(number, request);
  });
}

/** @param {PendingRequest} request */
function abortRequest({isQuery, resolve, reject}) {
  if (isQuery) resolve(null);
  else reject(new Error(DISCONNECTED_MESSAGE));
}

onTopic("reply", ({number, result, error}) => {
  const request = pendingRequests.get(number);
  pendingRequests.delete(number);
  if (error == null) request?.resolve(result);
  else request?.reject(new Error(error));
});

/**
 * Replace each `{$array, offset, length}` reference in `value` with a view of `buffer`, in place.
 * @param {unknown} value
 * @param {ArrayBuffer} buffer
 */
function decodeArrays(value, buffer) {
  if (value === null || typeof value !== "object") return value;
  const fields = /** @type {Record<string, unknown>} */ (value);
  if (typeof fields.$array === "string") {
    const TypedArray = TYPED_ARRAYS[/** @type {keyof typeof TYPED_ARRAYS} */ (fields.$array)];
    return new TypedArray(buffer, Number(fields.offset), Number(fields.length));
  }
  for (const key of Object.keys(fields)) fields[key] = decodeArrays(fields[key], buffer);
  return fields;
}

/**
 * Emit a batch of payloads from the server.
 * @param {string} text A JSON list of [topic, payload] pairs.
 * @param {ArrayBuffer} [buffer] The data of the arrays that `text` references.
 */
export function receiveMessage(text, buffer = new ArrayBuffer(0)) {
  const batch = /** @type {[keyof Protocol.Topics, Protocol.Topics[keyof Protocol.Topics]][]} */ (
    decodeArrays(JSON.parse(text), buffer)
  );
  // Only the last status describes the page after the whole batch.
  const lastStatusIndex = batch.findLastIndex(([topic]) => topic === "status");
  for (const [index, [topic, payload]] of batch.entries()) {
    if (topic !== "status" || index === lastStatusIndex) emitTopic(topic, payload);
  }
}

/**
 * Start sending through `send`, and request every payload from the server.
 * @param {(text: string) => void} send
 */
export function openConnection(send) {
  sendText = send;
  emitTopic("connection", "open");
  sendMessage("hello", {}, false);
}

/**
 * Stop sending, and abort the pending requests, whose replies are lost with the socket.
 * @param {"retrying" | "closed"} connection
 */
export function closeConnection(connection) {
  if (sendText && !isAcknowledged()) emitTopic("unsent", null);
  sendText = null;
  pendingRequests.forEach(abortRequest);
  pendingRequests.clear();
  emitTopic("connection", connection);
}
