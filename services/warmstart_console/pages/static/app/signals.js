// How a page asks the app to act, without importing it.

export const signals = new EventTarget();

/** Draw again from what is loaded. */
export const redraw = () => signals.dispatchEvent(new Event("redraw"));

/** Load again now, and draw. */
export const refresh = () => signals.dispatchEvent(new Event("refresh"));
