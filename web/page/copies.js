// Unsaved work, in the browser's storage. Each tab holds a lock on its own key, so a copy that is not locked has been left behind.

const PREFIX = "trundle unsaved ";
const OWN_KEY = PREFIX + Date.now() + Math.random().toFixed(6).slice(1);
/** How long the lock of a page that has just been reloaded may linger, in milliseconds. */
const PATIENCE = 300;

let leftBehind;

/** Storage throws where the user has barred it, or it is full. */
function tried(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** Takes a key's lock for as long as the page lives. Returns whether it could. */
function claim(key) {
  if (!navigator.locks) return true;
  return new Promise((resolve) => {
    const hold = () => new Promise(() => resolve(true));
    navigator.locks.request(key, { signal: AbortSignal.timeout(PATIENCE) }, hold).catch(() => resolve(false));
  });
}

/** Looks for a copy, first this tab's own from before a reload. Returns whether it is that one. */
export async function findLeftBehind() {
  const [earlier, address] = tried(() => JSON.parse(sessionStorage.getItem(PREFIX))) ?? [];
  const keys = (tried(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(PREFIX)).sort().reverse();
  await claim(OWN_KEY);
  for (const key of keys.includes(earlier) ? [earlier, ...keys] : keys) {
    if (await claim(key)) {
      leftBehind = key;
      break;
    }
  }
  // Someone who has followed another link is asked first.
  return leftBehind !== undefined && leftBehind === earlier && address === location.href;
}

export const newCopyKey = () => OWN_KEY;
export const leftBehindKey = () => leftBehind;
export const readCopy = (key) => tried(() => localStorage.getItem(key));
export const discardCopy = (key) => tried(() => localStorage.removeItem(key));

/** Call this too when the address changes. */
export const noteAddress = () => tried(() => sessionStorage.setItem(PREFIX, JSON.stringify([OWN_KEY, location.href])));

export function writeCopy(key, text) {
  noteAddress();
  return tried(() => localStorage.setItem(key, text) ?? true) ?? false;
}
