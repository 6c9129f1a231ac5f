const CODES = new Map([
  ['WELCOME10', { percent: 10 }],
  ['GIFT20', { cents: 2000 }],
]);

export function discountFor(code, amount) {
  const discount = CODES.get(code);
  if (!discount) return 0;
  if (discount.percent) return Math.round((amount * discount.percent) / 100);
  return discount.cents;
}
