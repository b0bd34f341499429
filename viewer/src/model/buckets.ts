/** Row numbers grouped by a small integer key, in two flat arrays. */
export class Buckets {
  /** A key's rows lie from its start to the next key's. */
  readonly starts: Uint32Array;
  readonly rows: Uint32Array;

  constructor(keyCount: number, rowCount: number, keyOf: (row: number) => number, firstRow = 0) {
    const starts = (this.starts = new Uint32Array(keyCount + 2));
    const rows = (this.rows = new Uint32Array(Math.max(0, rowCount - firstRow)));
    for (let row = firstRow; row < rowCount; row++) starts[keyOf(row) + 2]++;
    for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
    for (let row = firstRow; row < rowCount; row++) rows[starts[keyOf(row) + 1]++] = row;
  }

  /** In ascending order. */
  get(key: number): Uint32Array {
    return this.rows.subarray(this.starts[key], this.starts[key + 1]);
  }
}
