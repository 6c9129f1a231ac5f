/** `undefined` is a value that only GitHub knows, such as a secret. */
type Value = string | boolean | undefined;

export type Context = Record<string, unknown>;

/** Stands for an unknown value in a text. Whatever holds a `$` that nothing defines is never used. */
const UNKNOWN = '$UNKNOWN';
const TOKEN = /'(?:[^']|'')*'|&&|\|\||[=!<>]=|[\w.*-]+(?:\[[^\]]*\][\w.-]*)*|\S/g;

const isTrue = (value: Value): boolean => !['', 'false', '0'].includes(String(value));

const FUNCTIONS: Record<string, (a: string, b: string) => boolean> = {
  contains: (a, b) => a.includes(b),
  startsWith: (a, b) => a.startsWith(b),
  endsWith: (a, b) => a.endsWith(b),
  always: () => true,
  success: () => true,
  failure: () => false,
  cancelled: () => false,
};

function lookUp(token: string, context: Context): Value {
  const path = token.split(/[.[\]'"]+/).filter(Boolean);
  // A service keeps its own port, where GitHub would choose a free one.
  if (path[0] === 'job' && path[3] === 'ports') return path[4];
  const found = path.reduce<unknown>((table, key) => Object(table)[key], context);
  if (typeof found === 'string') return found;
  return path[0] === 'matrix' && found === undefined && context.matrix ? '' : undefined;
}

/** Evaluates an expression of GitHub Actions, as far as the file itself decides it. */
function evaluate(expression: string, context: Context): Value {
  const tokens: string[] = expression.match(TOKEN)?.slice(0, 500) ?? [];
  const take = (...wanted: string[]): string | undefined =>
    wanted.includes(tokens[0] ?? '') ? tokens.shift() : undefined;

  function operand(): Value {
    const token = tokens.shift() ?? '';
    if (token === '!') {
      const value = operand();
      return value === undefined ? undefined : !isTrue(value);
    }
    if (token === '(') return list()[0];
    if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
    if (/^(\d|true$|false$)/.test(token)) return token;
    if (!take('(')) return lookUp(token, context);

    const values = list();
    if (values.includes(undefined) || !Object.hasOwn(FUNCTIONS, token)) return undefined;
    return FUNCTIONS[token]?.(String(values[0]), String(values[1]));
  }
  function list(): Value[] {
    const values: Value[] = [];
    while (tokens.length > 0 && !take(')')) {
      values.push(either());
      take(',');
    }
    return values;
  }
  function comparison(): Value {
    const left = operand();
    const operator = take('==', '!=', '<', '>', '<=', '>=');
    if (!operator) return left;
    const right = operand();
    if (left === undefined || right === undefined || /[<>]/.test(operator)) return undefined;
    return (String(left).toLowerCase() === String(right).toLowerCase()) === (operator === '==');
  }
  function both(): Value {
    const left = comparison();
    if (!take('&&')) return left;
    const right = both();
    if (left === undefined) return isTrue(right) ? undefined : false;
    return isTrue(left) ? right : left;
  }
  function either(): Value {
    const left = both();
    if (!take('||')) return left;
    const right = either();
    // A secret with a fallback is empty on a fork's pull request too.
    if (left === undefined) return typeof right === 'string' ? right : right || undefined;
    return isTrue(left) ? left : right;
  }
  return either();
}

export function interpolate(text: string, context: Context): string {
  return text.replace(/\$\{\{(.*?)\}\}/gs, (_, expression) =>
    String(evaluate(expression, context) ?? UNKNOWN),
  );
}

/** Whether an `if` can hold. */
export function mayRun(condition: string, context: Context): boolean {
  return !condition || isTrue(evaluate(condition.replace(/\$\{\{|\}\}/g, ''), context));
}
