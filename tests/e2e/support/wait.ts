import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/**
 * Polls until `check` returns something truthy, and returns that. A check that throws is tried again, so
 * it may hold `expect` calls and end with `return true`.
 */
export async function waitFor<T>(what: string, check: () => T | Promise<T>, timeoutMs = 90_000) {
  const deadline = performance.now() + timeoutMs;
  // Made here, so that its stack points at the test.
  const timedOut = new Error(`Waited ${timeoutMs / 1000} s for ${what}`);
  for (let pause = 25; ; pause = Math.min(pause * 1.5, 200)) {
    let thrown = '';
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      thrown = `\nThe last check threw: ${error.message}`;
    }
    if (performance.now() > deadline) throw amend(timedOut, thrown);
    await sleep(pause);
  }
}

/** Adds text to an error's message, and to the copy of it in the stack, which is what jest prints. */
export function amend(error: Error, text: string) {
  error.stack = error.stack?.replace(error.message, message => message + text);
  error.message += text;
  return error;
}
