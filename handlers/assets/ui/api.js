// The public API, the key that opens it, and the service's clock.

const ROOT = new URL("..", import.meta.url);
const KEY_ITEM = `lakesync key for ${ROOT.pathname}`;
const TIMEOUT_MS = 10_000;
const SKEW_IGNORED_MS = 2000; // The Date header has whole seconds.

let key = withStorage((storage) => storage.getItem(KEY_ITEM));
let skewMs = 0;

/** `status` is 0 if no answer came. */
export class ApiError extends Error {
  constructor(status, { code, message, hint }) {
    super(message);
    Object.assign(this, { status, code, hint });
  }
}

/** A browser may deny storage. The key then lasts until the page is left. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export const hasKey = () => Boolean(key);

/** null forgets the key. */
export function setKey(value) {
  key = value;
  withStorage((storage) => (key ? storage.setItem(KEY_ITEM, key) : storage.removeItem(KEY_ITEM)));
}

/** The service's time, so that a wrong clock here cannot make a job look stuck. */
export const now = () => Date.now() + skewMs;

function learnTime(response) {
  const seenMs = Date.parse(response.headers.get("Date")) - Date.now();
  if (Math.abs(seenMs - skewMs) > SKEW_IGNORED_MS) skewMs = seenMs;
}

async function call(method, path, body, headers) {
  const response = await fetch(new URL(path, ROOT), {
    method,
    body: JSON.stringify(body),
    headers: { ...headers, ...(key && { Authorization: `Bearer ${key}` }) },
    cache: "no-store",
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new ApiError(0, { message: "The service did not answer." });
  });
  learnTime(response);
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const message = `The answer (HTTP ${response.status}) was not one of lakesync’s.`;
  throw new ApiError(response.status, answer?.error?.message ? answer.error : { message });
}

/** Empty parameters are left out. */
export function get(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return call("GET", `${path}?${query}`.replace(/\?$/, ""));
}

export const post = (path, body, headers) => call("POST", path, body, headers);

export const put = (path, body) => call("PUT", path, body);

export const remove = (path) => call("DELETE", path);

/** Follows the list in `member` for at most `pages` pages. `page` is the last that was read. */
export async function list(path, member, pages, parameters) {
  const items = [];
  let page = null;
  do {
    page = await get(path, { ...parameters, cursor: page?.next });
    items.push(...page[member]);
  } while (page.next && --pages > 0);
  return { items, page, complete: !page.next };
}
