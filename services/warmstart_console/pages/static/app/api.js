// Calls to /v1, and the key that they carry. The key lasts as long as the tab.

const KEY = "warmstart.key";
/** A read is soon tried again. A write may have to wait for the workers to catch up. */
const [READ_PATIENCE_MS, WRITE_PATIENCE_MS] = [8000, 25_000];

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (text) => sessionStorage.setItem(KEY, text.trim()),
  drop: () => sessionStorage.removeItem(KEY),
};

export class ApiError extends Error {
  /** The status is 0 if no reply came. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const get = (route, query) => call("GET", route, { query });

export async function call(method, route, { query, body }) {
  let reply, text;
  try {
    reply = await fetch(`v1/${route}${query ? `?${new URLSearchParams(query)}` : ""}`, {
      method,
      headers: {
        Authorization: `Bearer ${asBytes(key.get())}`,
        "Content-Type": "application/json",
      },
      body: JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(method === "GET" ? READ_PATIENCE_MS : WRITE_PATIENCE_MS),
    });
    text = await reply.text();
  } catch {
    throw new ApiError(0, "Warmstart is not answering.");
  }
  if (reply.headers.get("Content-Type") !== "application/json") {
    throw new ApiError(reply.status, `Warmstart did not serve the request (HTTP ${reply.status}).`);
  }
  if (!reply.ok) throw new ApiError(reply.status, JSON.parse(text).detail);
  return JSON.parse(text);
}

/** A header holds bytes, and `fetch` throws on a character that is not one. */
function asBytes(text) {
  return String.fromCharCode(...new TextEncoder().encode(text));
}
