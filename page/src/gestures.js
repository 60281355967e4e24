// What a mouse, a trackpad and fingers do to a chart.

/**
 * @typedef {object} Surface Distances are shares of its width.
 * @property {(share: number, pixelsDown: number) => void} pan
 * @property {(factor: number, anchor: number) => void} zoom
 * @property {(event: MouseEvent) => void} tap
 */

/** A press that moves by fewer pixels is a tap. */
const SLIP = 5;
const LINE_PIXELS = 30;

/**
 * The plain wheel is left to scroll the page. A trackpad's pinch comes as the wheel with Ctrl.
 * @param {HTMLElement} element
 * @param {Surface} surface
 */
export function listenToGestures(element, { pan, zoom, tap }) {
  /** @type {Map<number, PointerEvent>} */
  const down = new Map();
  let dragged = 0;
  const share = (/** @type {number} */ pixels) => pixels / element.clientWidth;
  element.addEventListener("pointerdown", (event) => {
    dragged = down.size ? SLIP : 0;
    down.set(event.pointerId, event);
    if (event.isTrusted) element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    const last = down.get(event.pointerId);
    if (!last) return;
    down.set(event.pointerId, event);
    dragged += Math.abs(event.x - last.x) + Math.abs(event.y - last.y);
    const other = [...down.values()].find((it) => it !== event);
    if (!other) return pan(share(last.x - event.x), last.y - event.y);
    const apart = (/** @type {PointerEvent} */ it) => Math.max(SLIP, Math.abs(it.x - other.x));
    zoom(apart(last) / apart(event), share(other.x - element.getBoundingClientRect().x));
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    element.addEventListener(type, (event) => down.delete(event.pointerId));
  }
  element.addEventListener("click", (event) => dragged < SLIP && tap(event));
  const onWheel = (/** @type {WheelEvent} */ event) => {
    const [isZoom, pixels] = [event.ctrlKey || event.metaKey, event.deltaMode ? LINE_PIXELS : 1];
    if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (isZoom) zoom(1.002 ** (event.deltaY * pixels), share(event.offsetX));
    else pan(share(event.deltaX * pixels), 0);
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}
