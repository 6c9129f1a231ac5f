import { posix } from 'node:path';

export type Variables = Record<string, string>;

/** One command of a script, with the folder and variables that the commands before it have left. */
export interface Step {
  run: string;
  folder: string;
  env: Variables;
  /** Inside an `if`, a loop or a `case`. It is evidence of what the script does, but cannot run alone. */
  isConditional?: boolean;
}

const QUOTED = String.raw`'[^']*'|"(?:\\.|[^"\\])*"|\\.`;
const PARENTHESES = String.raw`\((?:[^()]|\([^()]*\))*\)`;
const COMMAND = new RegExp(String.raw`(?<!\S)#[^\n]*|(?:${QUOTED}|${PARENTHESES}|(?!&&|\s#)[^;\n])+`, 'gs');
const WORD = new RegExp(String.raw`(?:${QUOTED}|${PARENTHESES}|\S)+`, 'gs');
const HERE_DOCUMENT = /<<-?\s*['"]?(\w+)['"]?[^\n]*\n.*?^\s*\1$/gms;
/** A longer command or value is data. The limit also keeps a variable that doubles itself small. */
const LONGEST = 2_000;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

function unquote(word: string): string {
  return word.replace(new RegExp(QUOTED, 'gs'), (part) =>
    part.startsWith('\\') ? part.slice(1) : part.slice(1, -1),
  );
}

/** A command's words without their quotes, up to the first pipe or redirection. */
export function wordsOf(command: string): string[] {
  const words: string[] = command.match(WORD) ?? [];
  const end = words.findIndex((word) => /^(\||\d?>|<|&)/.test(word));
  return (end < 0 ? words : words.slice(0, end)).map(unquote);
}

/** The values of an option, given as `--name value` or `--name=value`. */
export function valuesOf(words: string[], option: RegExp): string[] {
  return words.flatMap((word, index) => {
    const [name = '', ...value] = word.split('=');
    if (!option.test(name)) return [];
    return value.length > 0 ? value.join('=') : (words[index + 1] ?? []);
  });
}

/** Fills in `$NAME`, `${NAME}` and `${NAME:-default}` from the file's own variables. Others stay as they are. */
export function substitute(text: string, own: Variables): string {
  const filled = text.replace(/\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})/g, (whole, plain, braced, fallback) =>
    Object.hasOwn(own, plain ?? braced) ? own[plain ?? braced] : (fallback ?? whole),
  );
  return filled.length > LONGEST ? '$UNKNOWN' : filled;
}

/** The commands of a script, in order. `cd` and assignments are applied to the commands after them. */
export function stepsOf(script: string, start: Omit<Step, 'run'>): Step[] {
  const text = script.replace(/\\\n\s*/g, ' ').replace(HERE_DOCUMENT, '$$HERE_DOCUMENT');
  const steps: Step[] = [];
  let { folder, env } = start;
  let depth = 0;

  for (const piece of text.replace(/(?<=\s)&&|&&(?=\s)/g, ';').match(COMMAND) ?? []) {
    if (piece.length > LONGEST) continue;
    const run = piece.trim().replace(/^((then|else|do|exec|time)(\s+|$))+/, '');
    if (/^(if|for|while|until|case)\s|\{$/.test(run)) depth += 1;
    else if (/^(fi|done|esac|\})(\s|$)/.test(run)) depth = Math.max(0, depth - 1);
    if (/^(#|$|(if|elif|for|while|until|case|fi|done|esac|set)\b|\})/.test(run)) continue;

    const isConditional = start.isConditional || depth > 0;
    if (/^\(.*\)$/s.test(run)) {
      steps.push(...stepsOf(run.slice(1, -1), { folder, env, isConditional }));
      continue;
    }
    const words: string[] = run.replace(/^(export|env|cross-env)\s+/, '').match(WORD) ?? [];
    const own = { ...env };
    while (ASSIGNMENT.test(words[0] ?? '')) {
      const [, name = '', value = ''] = ASSIGNMENT.exec(words.shift() ?? '') ?? [];
      own[name] = substitute(unquote(value), own);
    }
    if (words[0] === 'cd') folder = depth > 0 ? folder : folderFrom(folder, unquote(words[1] ?? '.'));
    else if (words.length > 0) steps.push({ run: words.join(' '), folder, env: own, isConditional });
    else if (depth === 0) env = own;
  }
  return steps;
}

export function folderFrom(folder: string, path: string): string {
  return posix.join(folder, path).replace(/\/+$/, '');
}
