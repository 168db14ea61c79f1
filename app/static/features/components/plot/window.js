// A plot's window, which is [left, right, bottom, top].

/**
 * Widen `window` along one axis, so that a map is drawn in proportion.
 * @param {number[]} window
 * @param {number} aspectRatio The x units that have the length of one y unit.
 * @param {{width: number, height: number}} size In pixels.
 */
export function fitAspectRatio([left, right, bottom, top], aspectRatio, {width, height}) {
  const excess = (right - left) / (top - bottom) / ((aspectRatio * width) / height);
  const xPadding = ((right - left) * Math.max(1 / excess - 1, 0)) / 2;
  const yPadding = ((top - bottom) * Math.max(excess - 1, 0)) / 2;
  return [left - xPadding, right + xPadding, bottom - yPadding, top + yPadding];
}
