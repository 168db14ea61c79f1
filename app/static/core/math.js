// Arithmetic helpers.

/** @param {number[]} values */
export const sumValues = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number} value @param {number} min @param {number} max */
export const clampValue = (value, min, max) => Math.min(Math.max(value, min), max);
