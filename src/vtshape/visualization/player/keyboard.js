/** Keyboard shortcuts, which work whichever of the player's controls has the focus. */

const TEXT_ENTRY_SELECTOR = "textarea, [contenteditable], input:not([type=range], [type=checkbox])";

/** Listen on the document until `signal` is aborted. */
export function addKeyboardShortcuts(root, playback, signal) {
  // Space activates a control that was reached with Tab, but not one that keeps the focus after a click.
  let isFocusFromKeyboard = false;
  let isSpaceHandled = false;

  function handleKeyDown(event) {
    const { key, target } = event;
    if (key === "Tab") isFocusFromKeyboard = true;
    if (event.altKey || event.ctrlKey || event.metaKey || target.closest(TEXT_ENTRY_SELECTOR)) return;
    if (target.matches("select, input") && !root.contains(target)) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (direction && event.shiftKey) playback.stepPhone(direction);
    else if (direction) playback.stepFrame(direction);
    else if (key === "Escape") playback.clearSelection();
    else if (key === " " && !(isFocusFromKeyboard && target.matches("button, summary, [type=checkbox]"))) {
      isSpaceHandled = true;
      if (!event.repeat) playback.togglePlaying();
    } else return;
    event.preventDefault();
  }

  function handleKeyUp(event) {
    if (event.key !== " " || !isSpaceHandled) return;
    isSpaceHandled = false;
    event.preventDefault();
  }

  document.addEventListener("pointerdown", () => (isFocusFromKeyboard = false), { signal });
  document.addEventListener("keydown", handleKeyDown, { signal });
  document.addEventListener("keyup", handleKeyUp, { signal });
}
