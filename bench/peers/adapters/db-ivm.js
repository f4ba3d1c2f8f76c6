/**
 * @file @tanstack/db-ivm: a hand-built dataflow. It has neither SQL nor storage, so the tables are
 * JavaScript collections, and a change is handed over as ready-made deltas.
 */

/** @import { Customer, Order, View } from "../workload.js" */
import { D2, filter, groupBy, groupByOperators, join, map, output, reduce } from "@tanstack/db-ivm";
import { COLUMNS, customer, isNewer, moved, order, range, updated } from "../workload.js";

/**
 * The library is not installed when types are checked.
 * @typedef {any} Stream
 * @typedef {[number, [[number, Order], Customer]]} Pair
 */

// Values led by a unique id, as [id, row], spare the library's indexes from hashing rows.
const byCustomer = () => map((/** @type {Order} */ o) => [o.customer_id, [o.id, o]]);

/** @param {Stream} customers */
const withCustomer = (customers) => join(customers.pipe(map((/** @type {Customer} */ c) => [c.id, c])));

/**
 * Faster than the library's groupBy, which serializes a key for every row.
 * @param {(values: [[number, Order, Customer], number][]) => object} summarize
 */
const eachGroup = (summarize) =>
  reduce((/** @type {any[]} */ values) => (values.length > 0 ? [[summarize(values), 1]] : []));

/** @type {Record<View, (orders: Stream, customers: Stream) => Stream>} */
const DATAFLOW = {
  join_agg: (orders, customers) =>
    orders.pipe(
      filter((/** @type {Order} */ o) => o.status === "paid"),
      byCustomer(),
      withCustomer(customers),
      map((/** @type {Pair} */ [, [[id, o], c]]) => [`${c.segment}/${o.day}`, [id, o, c]]),
      eachGroup((values) => {
        const [, { day }, { segment }] = values[0][0];
        const total = values.reduce((subtotal, [value]) => subtotal + value[1].amount, 0);
        return { segment, day, order_count: values.length, total };
      }),
    ),
  latest: (orders) =>
    orders.pipe(
      byCustomer(),
      eachGroup((values) => values.reduce((best, [[, o]]) => (isNewer(o, best) ? o : best), values[0][0][1])),
    ),
  per_customer: (orders) =>
    orders.pipe(
      byCustomer(),
      eachGroup((values) => ({
        customer_id: values[0][0][1].customer_id,
        order_count: values.length,
        largest: values.reduce((largest, [[, o]]) => Math.max(largest, o.amount), 0),
      })),
    ),
  large_orders: (orders, customers) =>
    orders.pipe(
      filter((/** @type {Order} */ o) => o.amount > 900),
      byCustomer(),
      withCustomer(customers),
      map((/** @type {Pair} */ [, [[id, { amount }], { segment }]]) => [id, { id, segment, amount }]),
    ),
};

/** @param {Iterable<object>} rows */
const added = (rows) => Array.from(rows, (row) => [row, 1]);

/**
 * Keeps the rows of a keyed stream in a Map.
 * @param {Stream} stream
 */
function materialize(stream) {
  const rows = new Map();
  stream.pipe(
    output((/** @type {any} */ message) => {
      const deltas = message.getInner();
      for (const [[key], weight] of deltas) if (weight < 0) rows.delete(key);
      for (const [[key, row], weight] of deltas) if (weight > 0) rows.set(key, row);
    }),
  );
  return rows;
}

/** @returns {Promise<import("../page.js").Engine>} */
export async function open() {
  const graph = new D2();
  const [orderInput, customerInput] = [graph.newInput(), graph.newInput()];
  const orders = new Map();
  /** @type {Customer[]} */
  let customers = [];
  let viewRows = new Map();
  return {
    first() {
      const input = graph.newInput();
      const total = groupByOperators.sum((/** @type {{ v: number }} */ row) => row.v);
      const groups = materialize(input.pipe(groupBy((/** @type {{ k: number }} */ { k }) => ({ k }), { total })));
      graph.finalize();
      input.sendData(added([{ k: 1, v: 10 }, { k: 1, v: 20 }, { k: 2, v: 5 }]));
      graph.run();
      return [...groups.values()].map(({ k, total }) => [k, total]);
    },
    load(rows) {
      customers = range(rows / 10, (i) => customer(i + 1));
      for (let id = 1; id <= rows; id++) orders.set(id, order(id, rows));
    },
    build(view) {
      viewRows = materialize(DATAFLOW[view](orderInput, customerInput));
      graph.finalize();
      customerInput.sendData(added(customers));
      orderInput.sendData(added(orders.values()));
      graph.run();
    },
    apply(_, { inserts, updateIds, deleteIds }) {
      /** @type {[Order, number][]} */
      const deltas = [];
      /** @param {Order} o */
      const put = (o) => {
        orders.set(o.id, o);
        deltas.push([o, 1]);
      };
      /** @param {number} id */
      const take = (id) => {
        const o = orders.get(id);
        orders.delete(id);
        deltas.push([o, -1]);
        return o;
      };
      for (const o of inserts) put(o);
      for (const id of updateIds) put(updated(take(id)));
      for (const id of deleteIds) take(id);
      orderInput.sendData(deltas);
      graph.run();
    },
    move(_, ids) {
      const old = ids.map((id) => customers[id - 1]);
      customerInput.sendData([...old.map((c) => [c, -1]), ...added(old.map(moved))]);
      graph.run();
    },
    read: (view) => [...viewRows.values()].map((row) => COLUMNS[view].map((column) => row[column])),
  };
}
