/** Runs `task` now, and again after each pause, but not while the tab is out of sight. */
export async function poll(task, pauseMs) {
  try {
    if (!document.hidden) await task();
  } finally {
    setTimeout(poll, pauseMs, task, pauseMs);
  }
}
