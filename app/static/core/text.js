// Truncation of long names. They are cut in the middle, since they often differ only at the end.

import {h} from "./dom.js";

const SUFFIX_LENGTH = 14;

/**
 * Return the start index of a suffix of at most `maxLength` characters, preferring a word boundary.
 * @param {string[]} characters
 * @param {number} maxLength
 */
function findSuffixStart(characters, maxLength) {
  const start = characters.length - maxLength;
  const candidates = characters.slice(start - 1, start + maxLength / 2);
  const offset = candidates.findIndex((character) => /[ _]/.test(character));
  return start + Math.max(offset, 0);
}

/**
 * Truncate `text` in the middle, or at the end if it already starts or ends with an ellipsis.
 * @param {string} text
 * @param {number} maxLength In code points. Values below 6 are treated as 6.
 */
export function truncateMiddle(text, maxLength) {
  const characters = [...text];
  const keptCount = Math.max(Math.floor(maxLength), 6) - 1;
  if (characters.length <= keptCount + 1) return text;
  const suffix = /^…|…$/.test(text)
    ? []
    : characters.slice(findSuffixStart(characters, Math.floor(keptCount / 2)));
  return [...characters.slice(0, keptCount - suffix.length), "…", ...suffix].join("");
}

/**
 * Return content for a `.clip` element, which CSS truncates in the middle if it overflows.
 * @param {string} text
 */
export function createClippedText(text) {
  const characters = [...text];
  if (characters.length <= 2 * SUFFIX_LENGTH) return text;
  const suffixStart = findSuffixStart(characters, SUFFIX_LENGTH);
  return h(
    "span.both-ends",
    {"aria-label": text},
    h("span.clip", characters.slice(0, suffixStart).join("")),
    h("span.tail", characters.slice(suffixStart).join("")),
  );
}

/**
 * Like `createClippedText`, for text in segments.
 * @param {string[]} segments Those at odd indices are column names, and are truncated first.
 */
export function createClippedSegments(segments) {
  const text = segments.join("");
  if (segments.length === 1 || text.length <= 2 * SUFFIX_LENGTH) return createClippedText(text);
  const spans = segments.map((segment, i) =>
    i % 2 ? h("span.clip.yields", createClippedText(segment)) : h("span.clip", segment),
  );
  return h("span.phrase", spans);
}
