"""Compute the total gain of every pair of columns on a coarse grid, from bitmaps, in TensorFlow."""

from __future__ import annotations

from itertools import combinations_with_replacement, count

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.core.progress import Progress
from gainscope.engine.kernels.arithmetic import popcount
from gainscope.engine.kernels.kernel import Kernel
from gainscope.engine.kernels.runtime import Tensor, reduce_sums, tf
from gainscope.engine.ranking.information import compute_branch_gain, split_by_class, sum_axis

TILE_SIZE = 64
"""The number of columns per tile. One kernel call handles all pairs between two tiles."""

CHUNK_WORDS = 64
"""The words per kernel call. Each cell is padded to whole chunks, so that shapes are constant."""


def screen_pairs(
    bitmaps: Array, chunk_cells: Array, totals: Array, pair_count: int, progress: Progress
) -> Array:
    """Return the `pair_count` pairs with the highest total gain, as `[pair, 2]` column indices.

    Args:
        bitmaps: `[column, cut, word]`, the rows below each cut.
        chunk_cells: the cell that the rows in each chunk of words belong to.
        totals: `[stratum, class]`, the row count of each cell.
    """
    column_count, cut_count, word_count = bitmaps.shape
    tile_count = -(-column_count // TILE_SIZE)
    padded_shape = tile_count * TILE_SIZE, cut_count, len(chunk_cells) * CHUNK_WORDS
    padded = np.zeros(padded_shape, np.uint64)
    padded[:column_count, :, :word_count] = bitmaps
    tiles = padded.reshape(tile_count, TILE_SIZE, cut_count, -1, CHUNK_WORDS)
    tiles = tiles.transpose(0, 3, 2, 1, 4).copy()  # [tile, chunk, cut, column, word]
    marginals = np.zeros((tile_count, totals.size, cut_count, TILE_SIZE), np.int32)
    np.add.at(marginals.swapaxes(0, 1), chunk_cells, np.bitwise_count(tiles).sum(-1).swapaxes(0, 1))
    tensors = [[tf.constant(chunk) for chunk in tile] for tile in tiles]
    tile_pairs = list(combinations_with_replacement(range(tile_count), 2))
    completed_counter = count(1)

    def screen_tile_pair(tile_pair: tuple[int, int]) -> tuple[Array, Array]:
        x_tile, y_tile = tile_pair
        joint = np.zeros((totals.size, cut_count, cut_count, TILE_SIZE, TILE_SIZE), np.int32)
        for cell, x, y in zip(chunk_cells, tensors[x_tile], tensors[y_tile], strict=True):
            joint[cell] += _count_intersections(x, y)[0]
        gains = _compute_grid_gains(joint, marginals[x_tile], marginals[y_tile], totals)[0]
        first, second = np.indices(gains.shape) + TILE_SIZE * np.array(tile_pair)[:, None, None]
        is_pair = (first < second) & (second < column_count)
        progress(next(completed_counter) / len(tile_pairs))
        pairs = np.stack([first[is_pair], second[is_pair]], axis=1)
        return _select_top_k(gains[is_pair], pairs, pair_count)

    results = parallel_map(screen_tile_pair, tile_pairs)
    gains, pairs = map(np.concatenate, zip(*results, strict=True))
    return _select_top_k(gains, pairs, pair_count)[1]


def _select_top_k(gains: Array, pairs: Array, k: int) -> tuple[Array, Array]:
    """Return the `k` highest gains and their pairs, in their original order."""
    indices = np.sort(np.argpartition(-gains, k)[:k]) if len(gains) > k else slice(None)
    return gains[indices], pairs[indices]


@Kernel
def _count_intersections(x: Tensor, y: Tensor) -> list[Tensor]:
    """Return `[x cut, y cut, x column, y column]`, the number of rows below both cuts."""
    counts = [
        popcount(x_words[:, None] & y_words[None], tf.int64)
        for x_words in tf.unstack(x)
        for y_words in tf.unstack(y)
    ]
    sums = reduce_sums(counts, 2)
    return [tf.reshape(tf.cast(tf.stack(sums), tf.int32), [x.shape[0], -1, TILE_SIZE, TILE_SIZE])]


@Kernel
def _compute_grid_gains(
    joint: Tensor, x_marginals: Tensor, y_marginals: Tensor, totals: Tensor
) -> list[Tensor]:
    """Return `[x column, y column]` total gains, from cumulative counts indexed first by cell."""
    cell_count, cut_count = x_marginals.shape[:2]
    tile_shape = [TILE_SIZE, TILE_SIZE]
    x_edge = tf.broadcast_to(
        x_marginals[:, :, None, :, None], [cell_count, cut_count, 1, *tile_shape]
    )
    y_edge = tf.broadcast_to(
        y_marginals[:, None, :, None, :], [cell_count, 1, cut_count, *tile_shape]
    )
    corner = tf.broadcast_to(tf.reshape(totals, [-1, 1, 1, 1, 1]), [cell_count, 1, 1, *tile_shape])
    sums = tf.concat([tf.concat([joint, x_edge], 2), tf.concat([y_edge, corner], 2)], 1)
    sums = tf.pad(sums, [[0, 0], [1, 0], [1, 0], [0, 0], [0, 0]])
    counts = sums[:, 1:, 1:] - sums[:, 1:, :-1] - sums[:, :-1, 1:] + sums[:, :-1, :-1]
    counts = tf.reshape(counts, [*totals.shape, -1, *tile_shape])
    branch_gains = compute_branch_gain(split_by_class(counts), totals, tf.float32)
    return [tf.reduce_sum(sum_axis(branch_gains), 0)]
