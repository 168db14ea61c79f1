// Number formatting. tests/format_vectors.json keeps it consistent with engine/core/formatting.py.

const INTEGER_FORMAT = new Intl.NumberFormat("en-US");
const SIGNIFICANT_DIGITS = 6;
const MAX_SIGNIFICANT_DIGITS = 17;
const DECIMAL_PATTERN = /^-?\d+\.\d+(e[-+]\d+)?$/;
const FIXED_POINT_PATTERN = /^-?\d{1,15}(\.\d+)?$/;

/** @param {number} value */
export const formatInteger = (value) => INTEGER_FORMAT.format(value);

/** @param {number} count @param {string} singular @param {string} [plural] */
export const formatCount = (count, singular, plural) =>
  `${formatInteger(count)} ${count === 1 ? singular : plural || `${singular}s`}`;

/**
 * Like `value.toFixed(decimals)`, but round exact ties to even, as Python does.
 * @param {number} value
 * @param {number} decimals
 */
function formatFixed(value, decimals) {
  const text = value.toFixed(decimals);
  const lastDigit = Number(text.at(-1));
  // A binary float is halfway between two results exactly when this product is an odd integer.
  const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  return isTie && lastDigit % 2 ? `${text.slice(0, -1)}${lastDigit - 1}` : text;
}

/**
 * Format `fraction` as a percentage. Only exactly 0 and 1 give "0%" and "100%".
 * @param {number} fraction From 0 to 1.
 * @param {number} [minDecimals]
 */
export function formatPercent(fraction, minDecimals = 0) {
  if (fraction === 0 || fraction === 1) return `${fraction * 100}%`;
  const requiredDecimals = Math.ceil(-Math.log10(100 * Math.min(fraction, 1 - fraction)));
  return `${formatFixed(fraction * 100, Math.max(minDecimals, requiredDecimals))}%`;
}

/**
 * Round the decimal number in `text` for display. Any other text is returned unchanged.
 * @param {string} text
 * @param {number[]} [thresholds] The result compares with each of these as the exact value does.
 */
export function formatNumber(text, thresholds = []) {
  if (!DECIMAL_PATTERN.test(text)) return text;
  const exact = Number(text);
  const integerDigits = text.includes("e") ? 0 : text.indexOf(".");
  const minDigits = Math.max(SIGNIFICANT_DIGITS, integerDigits + 1);
  for (let digits = minDigits; digits < MAX_SIGNIFICANT_DIGITS; digits++) {
    const rounded = Number(exact.toPrecision(digits));
    const isOrderPreserved = thresholds.every(
      (threshold) => Math.sign(rounded - threshold) === Math.sign(exact - threshold),
    );
    if (isOrderPreserved) return String(rounded);
  }
  return text;
}

/**
 * Round a column of numbers to a common number of decimals, so that the decimal points align.
 * A value that this would change by more than 0.5% falls back to `formatNumber`.
 * @param {(string | null)[]} texts Null is a missing value, and is returned as null.
 */
export function formatNumberColumn(texts) {
  const parts = texts.flatMap((text) =>
    text && FIXED_POINT_PATTERN.test(text) ? [text.replace("-", "").split(".")] : [],
  );
  const integerDigits = Math.max(0, ...parts.map(([integer]) => integer.length));
  const fractionDigits = Math.max(0, ...parts.map(([, fraction = ""]) => fraction.length));
  const decimals = Math.min(fractionDigits, Math.max(SIGNIFICANT_DIGITS - integerDigits, 2));
  return texts.map((text) => {
    if (text === null) return null;
    const exact = Number(text);
    const rounded = exact.toFixed(decimals);
    const isAccurate = Math.abs(Number(rounded) - exact) <= 0.005 * Math.abs(exact);
    return FIXED_POINT_PATTERN.test(text) && isAccurate ? rounded : formatNumber(text);
  });
}

/** @param {number} byteCount */
export function formatBytes(byteCount) {
  const units = Object.entries({GB: 1e9, MB: 1e6, kB: 1e3});
  const [unit, factor] = units.find(([, factor]) => byteCount >= factor) ?? ["bytes", 1];
  return `${Number((byteCount / factor).toFixed(1))} ${unit}`;
}
