/** @file What each view must hold after the last round, computed without any engine. */

/** @import { Customer, Order, View } from "./workload.js" */
import * as workload from "./workload.js";

const { COLUMNS, ROUNDS, range } = workload;

/** @param {number} rows */
function finalOrders(rows) {
  const orders = new Map(range(rows, (i) => [i + 1, workload.order(i + 1, rows)]));
  for (const { inserts, updateIds, deleteIds } of range(ROUNDS, (round) => workload.change(round, rows))) {
    for (const order of inserts) orders.set(order.id, order);
    for (const id of updateIds) orders.set(id, workload.updated(workload.order(id, rows)));
    for (const id of deleteIds) orders.delete(id);
  }
  return orders.values();
}

/** @type {Record<View, (groups: Map<string | number, any>, order: Order, customer: Customer) => void>} */
const FOLD = {
  join_agg(groups, { amount, status, day }, { segment }) {
    if (status !== "paid") return;
    const key = `${segment}/${day}`;
    const { order_count = 0, total = 0 } = groups.get(key) ?? {};
    groups.set(key, { segment, day, order_count: order_count + 1, total: total + amount });
  },
  latest(groups, order) {
    const best = groups.get(order.customer_id);
    if (!best || workload.isNewer(order, best)) groups.set(order.customer_id, order);
  },
  per_customer(groups, { customer_id, amount }) {
    const { order_count = 0, largest = 0 } = groups.get(customer_id) ?? {};
    groups.set(customer_id, { customer_id, order_count: order_count + 1, largest: Math.max(largest, amount) });
  },
  large_orders(groups, { id, amount }, { segment }) {
    if (amount > 900) groups.set(id, { id, segment, amount });
  },
};

/**
 * @param {View} view
 * @param {number} rows
 */
export function expectedChecksum(view, rows) {
  const movers = new Set(range(ROUNDS, (round) => workload.movers(round, rows)).flat());
  const groups = new Map();
  for (const order of finalOrders(rows)) {
    const customer = workload.customer(order.customer_id);
    FOLD[view](groups, order, movers.has(customer.id) ? workload.moved(customer) : customer);
  }
  return workload.checksum([...groups.values()].map((row) => COLUMNS[view].map((column) => row[column])));
}
