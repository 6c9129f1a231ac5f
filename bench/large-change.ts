/** As large as the largest change in the HULA paper: 44 files and, at the default, 5,016 changed lines. */
export function largeChange(files = 44): Record<'before' | 'after', Record<string, string>> {
  const version = (isAfter: boolean): Record<string, string> =>
    Object.fromEntries(
      Array.from({ length: files }, (_, file) => [
        `src/area-${Math.floor(file / 10)}/module-${String(file).padStart(2, '0')}.ts`,
        Array.from({ length: 19 }, (_, index) => functionText(index, isAfter)).join(''),
      ]),
    );
  return { before: version(false), after: version(true) };
}

function functionText(index: number, isAfter: boolean): string {
  const [name, field] = isAfter ? ['amount', 'netCents'] : ['total', 'cents'];
  return `/** Adds up the lines of order type ${index}. */
export function sum${index}(order: Order, options: Options = {}): number {
  const lines = order.lines.filter((line) => line.kind === 'type-${index}');
  if (lines.length === 0) return 0;
  audit(order.id, options);

  let ${name} = 0;
  for (const line of lines) ${name} += line.${field} * line.quantity;
  return round(${name}, options.precision ?? ${index});
}

`;
}
