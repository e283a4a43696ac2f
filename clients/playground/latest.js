// Keeps a result in step with input that changes faster than the server answers.

const PAUSE_MS = 150;

/**
 * Returns a function to call on every change. While changes keep coming, each run of `work` finishes, so a
 * moving slider shows pictures at whatever rate the server manages. Once they pause, a run that is out of date
 * is cancelled in favour of the newest.
 * @param {(signal: AbortSignal) => Promise<unknown>} work Must not reject.
 * @param {(isBusy: boolean) => void} showBusy
 */
export function followChanges(work, showBusy) {
  /** @type {AbortController | undefined} */
  let running;
  let isStale = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;

  async function catchUp() {
    showBusy(true);
    while (isStale) {
      isStale = false;
      running = new AbortController();
      await work(running.signal);
    }
    running = undefined;
    showBusy(false);
  }

  return () => {
    isStale = true;
    if (!running) catchUp();
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (isStale) running?.abort();
    }, PAUSE_MS);
  };
}
