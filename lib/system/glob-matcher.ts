/** Takes the offsets that a path is matched up to, in ascending order, and returns those after one more piece. */
type GlobPiece = (path: string, offsets: number[]) => number[];

const BRACES = String.raw`\{(?:[^{}]|\{[^{}]*\})*\}`;
const GLOB_PIECE = new RegExp(String.raw`\*{2,}/?|\[[^\]/]+\]|${BRACES}|\\.|[^*?[{\\]+|.`, 'gs');

/**
 * Matches paths against a glob with `*`, `**`, `?`, `[a-z]` and `{a,b}`. One with no slash matches at any depth.
 * Brackets also match themselves, as in `app/[id]/page.tsx`. It never backtracks, unlike the regular expressions
 * of glob libraries, so a pattern from a model cannot stall the worker.
 */
export function globMatcher(pattern: string): (path: string) => boolean {
  const rooted = pattern.includes('/') ? pattern.replace(/^\.?\//, '') : `**/${pattern}`;
  const match = compileGlob(rooted.replace(/(^|\/)$/, '$1**'));
  return (path) => match(path, [0]).includes(path.length);
}

function compileGlob(glob: string): GlobPiece {
  const pieces = (glob.match(GLOB_PIECE) ?? []).map(compilePiece);
  return (path, offsets) => pieces.reduce((at, piece) => (at.length > 0 ? piece(path, at) : at), offsets);
}

function compilePiece(piece: string): GlobPiece {
  if (piece === '*') return wildcard({ crossesFolders: false });
  if (piece.startsWith('**')) return wildcard({ crossesFolders: true, endsAtFolder: piece.endsWith('/') });
  if (piece === '?') return character(() => true);
  if (/^\[.+\]$/s.test(piece)) return anyOf([literal(piece), characterClass(piece.slice(1, -1))]);
  if (/^\{.*,.*\}$/s.test(piece)) {
    const choices = piece.slice(1, -1).split(/,(?![^{}]*\})/);
    return anyOf(choices.map(compileGlob));
  }
  return literal(piece.replace(/^\\(?=.)/s, ''));
}

function wildcard({ crossesFolders = false, endsAtFolder = false }): GlobPiece {
  return (path, offsets) => {
    const ends: number[] = [];
    let isOpen = false;
    for (let at = offsets[0] ?? 0; at <= path.length; at++) {
      const isStart = offsets.includes(at);
      isOpen ||= isStart;
      if (isOpen && (!endsAtFolder || isStart || path[at - 1] === '/')) ends.push(at);
      if (!crossesFolders && path[at] === '/') isOpen = false;
    }
    return ends;
  };
}

function literal(text: string): GlobPiece {
  return (path, offsets) => offsets.filter((at) => path.startsWith(text, at)).map((at) => at + text.length);
}

function character(fits: (found: string) => boolean): GlobPiece {
  return (path, offsets) =>
    offsets.filter((at) => at < path.length && path[at] !== '/' && fits(path.charAt(at))).map((at) => at + 1);
}

function characterClass(members: string): GlobPiece {
  const isNegated = /^[!^]/.test(members);
  const ranges = [...members.slice(isNegated ? 1 : 0).matchAll(/(.)(?:-(.))?/gs)];
  return character(
    (found) => isNegated !== ranges.some(([, low = '', high = low]) => low <= found && found <= high),
  );
}

function anyOf(pieces: GlobPiece[]): GlobPiece {
  return (path, offsets) =>
    [...new Set(pieces.flatMap((piece) => piece(path, offsets)))].sort((a, b) => a - b);
}
