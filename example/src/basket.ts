export interface Item {
  price: number;
  count: number;
}

export function total(items: Item[], discount = 0): number {
  const sum = items.reduce((cents, item) => cents + item.price * item.count, 0);
  return Math.round(sum * (1 - discount));
}
