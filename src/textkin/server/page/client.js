// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.
import { remembered } from "./dom.js";
import { say } from "./words.js";

export const token = remembered("sessionStorage", "textkin-token");

export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** GET without a body; otherwise POST a file as it is, or anything else as JSON. */
export async function send(path, body) {
  const options = { headers: token.get() ? { Authorization: `Bearer ${token.get()}` } : {} };
  if (body !== undefined) {
    const isFile = body instanceof Blob;
    options.method = "POST";
    options.body = isFile ? body : JSON.stringify(body);
    options.headers["Content-Type"] = isFile ? "application/octet-stream" : "application/json";
  }
  const response = await fetch(path, options).catch(() => {
    throw new Refused(0, say("unreachable"));
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  throw new Refused(response.status, say("refused", reply.error?.message ?? `HTTP ${response.status}`));
}

export const ask = async (path, body) => (await send(path, body)).json();

/**
 * A function that runs `work`, one run at a time. Calls made meanwhile become one more run, so typing
 * and dragging never queue up requests, and the last run always sees the latest input.
 */
export function oneAtATime(work, region, errorBox) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    region.setAttribute("aria-busy", "true");
    while (wanted) {
      wanted = false;
      try {
        await work();
        errorBox.textContent = "";
      } catch (error) {
        errorBox.textContent = error.message;
      }
    }
    running = false;
    region.setAttribute("aria-busy", "false");
  };
}
