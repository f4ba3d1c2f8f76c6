/** @file The data, the changes and the views, each in plain JavaScript and in SQL. */

/**
 * @typedef {{ id: number, segment: string }} Customer
 * @typedef {{ id: number, customer_id: number, amount: number, status: string, day: number }} Order
 * @typedef {{ inserts: Order[], updateIds: number[], deleteIds: number[] }} Change
 * @typedef {keyof typeof VIEW_SQL} View
 * @typedef {(string | number | null)[][]} Rows
 */

export const ROUNDS = 15;

/**
 * @template T
 * @param {number} length
 * @param {(index: number) => T} make
 */
export const range = (length, make) => Array.from({ length }, (_, index) => make(index));

// Both forms of the data compute the same rows from the row number, counted from 1.

/** @type {(id: number) => Customer} */
export const customer = (id) => ({ id, segment: `s${id % 8}` });

/** @type {(id: number, rows: number) => Order} */
export const order = (id, rows) => ({
  id,
  customer_id: ((id * 7919) % (rows / 10)) + 1,
  amount: (((id * 104729) % 99991) + 1) / 100,
  status: ["cancelled", "pending"][id % 7] ?? "paid",
  day: (id * 37) % 365,
});

/**
 * @param {number} rows
 * @param {(count: number) => string} series The dialect's FROM item for n = 1..count, in 64 bits.
 */
export const loadSql = (rows, series) => `
  CREATE TABLE customers (id INTEGER PRIMARY KEY, segment VARCHAR NOT NULL);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL,
    amount DECIMAL(10, 2) NOT NULL, status VARCHAR NOT NULL, day INTEGER NOT NULL);
  INSERT INTO customers SELECT n, 's' || CAST(n % 8 AS VARCHAR) FROM ${series(rows / 10)};
  INSERT INTO orders SELECT n, (n * 7919) % ${rows / 10} + 1, ((n * 104729) % 99991 + 1) * 0.01,
    CASE n % 7 WHEN 0 THEN 'cancelled' WHEN 1 THEN 'pending' ELSE 'paid' END, (n * 37) % 365
  FROM ${series(rows)};`;

/**
 * 80 new orders dated in the last 11 days, and 10 updates and 10 deletes spread over the whole
 * table. No id is touched twice.
 * @type {(round: number, rows: number, rounds?: number) => Change}
 */
export function change(round, rows, rounds = ROUNDS) {
  const stride = Math.floor(rows / (20 * rounds));
  /** @param {number} slot */
  const touched = (slot) => (slot * rounds + round) * stride + 1;
  /** @param {number} id */
  const inserted = (id) => ({ ...order(id, rows), day: 364 - (id % 11) });
  return {
    inserts: range(80, (i) => inserted(rows + round * 80 + i + 1)),
    updateIds: range(10, (i) => touched(2 * i)),
    deleteIds: range(10, (i) => touched(2 * i + 1)),
  };
}

/** @type {(order: Order) => Order} */
export const updated = (order) => ({ ...order, amount: order.amount + 1.25, status: "paid" });

/** @param {Change} change */
export function changeSql({ inserts, updateIds, deleteIds }) {
  /** @param {Order} o */
  const tuple = (o) => `(${o.id}, ${o.customer_id}, ${o.amount.toFixed(2)}, '${o.status}', ${o.day})`;
  return `
    INSERT INTO orders VALUES ${inserts.map(tuple).join(", ")};
    UPDATE orders SET amount = amount + 1.25, status = 'paid' WHERE id IN (${updateIds});
    DELETE FROM orders WHERE id IN (${deleteIds});`;
}

/**
 * The other side of the join: 10 customers, who have about 100 orders, move to another segment.
 * @type {(round: number, rows: number) => number[]}
 */
export const movers = (round, rows) => range(10, (i) => (i * ROUNDS + round) * Math.floor(rows / (100 * ROUNDS)) + 1);

/** @type {(customer: Customer) => Customer} */
export const moved = ({ id }) => ({ id, segment: "moved" });

/** @param {number[]} ids */
export const moveSql = (ids) => `UPDATE customers SET segment = 'moved' WHERE id IN (${ids});`;

export const NEWEST_FIRST = "ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY day DESC, id DESC)";

/** @type {(a: Order, b: Order) => boolean} */
export const isNewer = (a, b) => (a.day - b.day || a.id - b.id) > 0;

export const VIEW_SQL = {
  join_agg: `SELECT c.segment, o.day, COUNT(*) AS order_count, SUM(o.amount) AS total
    FROM orders o JOIN customers c ON c.id = o.customer_id
    WHERE o.status = 'paid' GROUP BY c.segment, o.day`,
  latest: `SELECT id, customer_id, amount, status, day FROM orders QUALIFY ${NEWEST_FIRST} = 1`,
  per_customer: `SELECT customer_id, COUNT(*) AS order_count, MAX(amount) AS largest
    FROM orders GROUP BY customer_id`,
  large_orders: `SELECT o.id, c.segment, o.amount
    FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.amount > 900`,
};

/** @type {Record<View, string[]>} */
export const COLUMNS = {
  join_agg: ["segment", "day", "order_count", "total"],
  latest: ["id", "customer_id", "amount", "status", "day"],
  per_customer: ["customer_id", "order_count", "largest"],
  large_orders: ["id", "segment", "amount"],
};

/** @param {View} view */
export const readsCustomers = (view) => VIEW_SQL[view].includes("customers");

/** @param {View} view */
export const readSql = (view) =>
  `SELECT ${COLUMNS[view].map((column) => `CAST(${column} AS VARCHAR)`).join(", ")} FROM ${view}`;

export const FIRST_SQL = `
  CREATE TABLE t (k INTEGER, v INTEGER);
  INSERT INTO t VALUES (1, 10), (1, 20), (2, 5);
  SELECT k, SUM(v) AS total FROM t GROUP BY k;`;

export const FIRST_RESULT = [
  [1, 30],
  [2, 5],
];

/**
 * The number of rows and their hash, blind to their order and to decimals past the second.
 * @param {Rows} rows
 */
export async function checksum(rows) {
  /** @param {Rows[0][0]} value */
  const cell = (value) => (value === null || Number.isNaN(Number(value)) ? String(value) : Number(value).toFixed(2));
  const lines = rows.map((row) => row.map(cell).join("|"));
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(lines.sort().join("\n")));
  return `${rows.length}:${new DataView(hash).getBigUint64(0).toString(16)}`;
}
