// Calls to the server, with the key that the user signed in with.

const KEY_SLOT = "kudos-key";
const TIMEOUT_MS = 10_000; // a frozen server must show as unreachable, not as unchanged

/** A refusal from the server. Status 0 means that it did not answer. */
export class Problem extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {unknown} error @param {number} status */
export const isStatus = (error, status) => error instanceof Problem && error.status === status;

/** @param {unknown} error */
export const explain = (error) => (error instanceof Error ? error.message : String(error));

export const key = {
  get: () => sessionStorage.getItem(KEY_SLOT),
  /** @param {string} secret */
  set: (secret) => sessionStorage.setItem(KEY_SLOT, secret),
  forget: () => sessionStorage.removeItem(KEY_SLOT),
};

/**
 * A template tag that percent-encodes what is put into a URL.
 * @param {TemplateStringsArray} parts @param {string[]} values
 */
export function url(parts, ...values) {
  // The browser would resolve these, even encoded, and call another route.
  if (values.includes(".") || values.includes("..")) throw new Problem(400, "“.” and “..” are not ids.");
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** @param {string} path @param {string | undefined} cursor @param {number} limit */
export function page(path, cursor, limit) {
  return `${path}?${new URLSearchParams({ limit: String(limit), ...(cursor && { cursor }) })}`;
}

/** @param {string} method @param {string} path @param {object} [body] */
export async function call(method, path, body) {
  const secret = key.get();
  const response = await fetch(path, {
    method,
    headers: secret ? { Authorization: `Bearer ${secret}` } : {},
    body: body ? JSON.stringify(body) : null,
    cache: "no-store",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Problem(0, "The server did not answer.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Problem(response.status, problem.detail ?? `The server answered ${response.status}.`);
}

/** @template T @param {string} path @returns {Promise<T>} */
export async function get(path) {
  return (await call("GET", path)).json();
}

/**
 * Returns a get for admin routes that stops asking after a 403, which would only fill the log.
 * @returns {typeof get}
 */
export function adminReader() {
  let forbidden = false;
  return async (path) => {
    try {
      if (!forbidden) return await get(path);
    } catch (error) {
      if (!isStatus(error, 403)) throw error;
      forbidden = true;
    }
    throw new Problem(403, "This needs an admin key with no limit of spaces.");
  };
}
