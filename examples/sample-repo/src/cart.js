import { discountFor } from './discounts.js';

export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}

export function total(items, code) {
  const amount = subtotal(items);
  return amount - discountFor(code, amount);
}
