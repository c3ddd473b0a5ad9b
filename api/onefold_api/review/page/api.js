// The token travels in a header and never in a cookie, so no other site can act with it.
import { element } from "./dom.js";

export class Unauthorised extends Error {}

export const useToken = (token) => sessionStorage.setItem("token", token);

const authorization = () => `Bearer ${sessionStorage.getItem("token") ?? ""}`;

const UNREACHABLE = "Onefold does not answer. Is it still running?";

function refusal(status, body) {
  return new (status === 401 ? Unauthorised : Error)(body?.detail ?? `The request failed (${status}).`);
}

async function request(path, { body, ...options } = {}) {
  const headers = { Authorization: authorization(), "Content-Type": "application/json" };
  const response = await fetch(path, { ...options, headers, body: JSON.stringify(body) }).catch(
    (error) => Promise.reject(error.name === "AbortError" ? error : new Error(UNREACHABLE)),
  );
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

export async function get(path, query = {}, signal = undefined) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return (await request(`${path}?${new URLSearchParams(given)}`, { signal })).json();
}

export async function send(method, path, body) {
  return (await request(path, { method, body })).json();
}

export async function download(path, name) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Yields the file's key in the store. Unlike fetch, XMLHttpRequest tells how much is sent. */
export function upload(file, progress) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("PUT", `uploads/${encodeURIComponent(file.name)}`);
    call.setRequestHeader("Authorization", authorization());
    call.responseType = "json";
    call.upload.onprogress = (event) => progress(event.loaded / event.total);
    call.onerror = () => reject(new Error(`${file.name} was not sent. It may be too large, or a folder.`));
    call.onload = () =>
      call.status < 300 ? resolve(call.response.key) : reject(refusal(call.status, call.response));
    call.send(file);
  });
}

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) =>
    setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), milliseconds),
  );
}
