import assert from "node:assert/strict";
import {readFileSync} from "node:fs";
import {test} from "node:test";

import {
  formatBytes,
  formatCount,
  formatNumber,
  formatNumberColumn,
  formatPercent,
} from "../../app/static/core/format.js";
import {truncateMiddle} from "../../app/static/core/text.js";

const VECTORS = JSON.parse(
  readFileSync(new URL("../format_vectors.json", import.meta.url), "utf8"),
);

for (const [name, format] of [
  ["format_count", formatCount],
  ["format_percent", formatPercent],
]) {
  test(`${format.name} matches the vectors of Python's ${name}`, () => {
    assert.ok(VECTORS[name].length > 0);
    for (const {args, expected} of VECTORS[name]) {
      assert.equal(format(...args), expected, `args: ${JSON.stringify(args)}`);
    }
  });
}

test("formatNumber rounds decimals to six significant digits", () => {
  assert.equal(formatNumber("3.14159265"), "3.14159");
  assert.equal(formatNumber("1234567.891"), "1234567.9");
  assert.equal(formatNumber("1.23456789e-10"), "1.23457e-10");
});

test("formatNumber returns integers and other text unchanged", () => {
  for (const text of ["9007199254740993", "2024-01-02", "none"]) {
    assert.equal(formatNumber(text), text);
  }
});

test("formatNumber adds digits rather than round onto a threshold", () => {
  assert.equal(formatNumber("2.45000011"), "2.45");
  assert.equal(formatNumber("2.45000011", [2.45]), "2.4500001");
});

test("formatNumberColumn pads to common decimals and preserves missing values", () => {
  assert.deepEqual(formatNumberColumn(["1.5", null, "-10.25", "3"]), [
    "1.50",
    null,
    "-10.25",
    "3.00",
  ]);
});

test("formatNumberColumn does not round a small value to zero", () => {
  assert.deepEqual(formatNumberColumn(["123456.789", "0.0001"]), ["123456.79", "0.0001"]);
});

test("formatBytes uses the largest unit that is not above the size", () => {
  assert.deepEqual([0, 999, 1000, 2_540_000].map(formatBytes), [
    "0 bytes",
    "999 bytes",
    "1 kB",
    "2.5 MB",
  ]);
});

test("truncateMiddle keeps both ends and counts code points", () => {
  assert.equal(truncateMiddle("abcdefghijklmnop", 9), "abcd…mnop");
  assert.equal(truncateMiddle("😀".repeat(6), 6), "😀".repeat(6));
  assert.equal(truncateMiddle("…abcdefghijklmnop", 9), "…abcdefg…");
});
