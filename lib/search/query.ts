import type { Issue } from '../../contracts/content.ts';
import {
  hashOf,
  isSignificant,
  lineHashOf,
  partsOf,
  phrasesOf,
  spellingOf,
  termsOfWord,
  wordsOf,
} from './terms.ts';

const LONGEST_TEXT = 30_000;
const LONGEST_LINE = 1_000;

/** The parts of an issue that are weighed apart: its title, its sentences, and all of it. */
export const FIELDS = ['title', 'prose', 'all'] as const;
export type Field = (typeof FIELDS)[number];

export interface Term {
  /** As the issue spells it. */
  word: string;
  counts: Record<Field, number>;
}

/** A word as it is spelt, which may be the name of something. */
export interface Name {
  counts: Record<Field, number>;
  /** Whether it is written as code is: in backticks, called, after a dot, or in camel or snake case. */
  isCode: boolean;
  /** How many other names of code come before it. */
  order: number;
}

export interface Frame {
  path: string;
  name: string | undefined;
  line: number;
}

export interface Mention {
  text: string;
  field: Field;
  /** In a sentence, and not pasted with other output. */
  isInSentence: boolean;
}

export interface Query {
  title: string;
  terms: Map<number, Term>;
  names: Map<string, Name>;
  /** Each owner and member that are written together, as in `Cart.total`. */
  members: [owner: string, member: string][];
  /** Stack frames, from the innermost outward. */
  frames: Frame[];
  mentions: Mention[];
  phrases: Set<number>;
  lines: Set<number>;
}

const TEMPLATE = [
  /<!--[\s\S]{0,3000}?-->/g,
  /!\[[^\]\n]{0,200}\]\([^)\n]{0,500}\)|<img [^>]{0,500}>/g,
  /^[ \t]*[-*] \[[ xX]\] (I|My|The|This) .*$/gm,
  /^[ \t#*_]*(describe the .{0,40}|(steps |code |how )?to reproduce.{0,20}|(expected|actual|current|observed) (behaviou?r|results?|outcome|output)|(bug |problem )?(description|summary|report)|environment|versions?|additional (context|information)|screenshots?|is your feature request .*)[ \t*_:?]*$/gim,
];
const URL = /https?:\/\/[^\s)>\]"']+/g;
const NAME = /[\p{L}_][\p{L}\p{N}_]+/gu;
const RUBY_NAME = /\b[a-z]\w{2,80}[?!]/g;
const FENCE = /^\s*(```|~~~|\{code|\{noformat)/;
const LOOKS_LIKE_CODE =
  /^(\t| {4}|\s*(>>>|\$ |at \S+ ?\(|File "|import |from \S+ import))|[;{}]\s*$|^\s*[\w.[\]]+ = /;

const PYTHON_FRAME =
  /File "([^"\n]+)", line (\d+)(?:, in (\w+))?|^(?:File )?(\S+\.py)(?::(\d+))?:?,? in (?:[\w.]+\.)?(\w+)/gm;
const JVM_FRAME = /\bat (?:[\w.]+\/)?((?:\w+\.)*)[\w$]+\.([\w$<>]+)\((\w+\.\w+):(\d+)\)/g;
const OTHER_FRAME =
  /(?:\bat (?:[\w.]*?(\w+) \()?|\bat '[^\n]*', |^[ \t]+(?:from )?|--> |\) in (?:[A-Z]:)?|^#\d+ |^(?=\S+:\d+:in ))(?:\w+:\/\/)?([\w@~./\\-]+\.[a-z]{1,4})(?::|:line |\()(\d+)/gm;
/** The second is for a path with brackets, or one that appears in text with no spaces. */
const MENTIONS = [/[\p{L}\p{N}_.@/\\-]+/gu, /(?:[\w.@+$/-]|\[[\w.]+\])+/g];

export function readQuery({ title, description }: Pick<Issue, 'title' | 'description'>): Query {
  const cut = description
    .slice(0, LONGEST_TEXT)
    .replace(/\r\n?/g, '\n')
    .split('\n')
    .map((line) => line.slice(0, LONGEST_LINE));
  const body = TEMPLATE.reduce((text, pattern) => text.replace(pattern, ' '), cut.join('\n'));
  const prose = `${title}\n${sentencesOf(body)}`;
  // The end of a link often names a file or a class. The rest is noise.
  const shorten = (text: string): string =>
    text.replace(URL, (url) => (/\/blob\/|\.html?#/.test(url) ? (url.split('/').at(-1) ?? '') : ''));
  const texts: Record<Field, string> = { title, prose: shorten(prose), all: shorten(`${title}\n${body}`) };

  return {
    title,
    terms: termsIn(texts),
    names: namesIn(texts),
    members: [...texts.all.matchAll(/(?<!\w)(\w+)(?=(?:\.|#|::|\(\)\.)(\w+))/g)].map(
      ([, owner = '', member = '']) => [owner, member],
    ),
    frames: framesIn(body),
    mentions: mentionsIn({ title, prose, all: body }),
    phrases: new Set(texts.all.split('\n').flatMap(phrasesOf)),
    lines: new Set(
      body.split('\n').flatMap((line) => lineHashOf(line.replace(/^(-*> *\d*|\s*\d+ |[-+] )/, '')) ?? []),
    ),
  };
}

function sentencesOf(body: string): string {
  let isFenced = false;
  const isSentence = (line: string): boolean => {
    if (!FENCE.test(line)) return !isFenced && !LOOKS_LIKE_CODE.test(line);
    if (!/```.*```/.test(line)) isFenced = !isFenced;
    return false;
  };
  return body.split('\n').filter(isSentence).join('\n');
}

function noCounts(): Record<Field, number> {
  return { title: 0, prose: 0, all: 0 };
}

function termsIn(texts: Record<Field, string>): Map<number, Term> {
  const terms = new Map<number, Term>();
  function add(term: string, word: string, field: Field): void {
    const known = terms.get(hashOf(term)) ?? { word, counts: noCounts() };
    known.counts[field] += 1;
    terms.set(hashOf(term), known);
  }

  for (const field of FIELDS) {
    let before = { word: '', part: '' };
    for (const word of wordsOf(texts[field])) {
      for (const term of termsOfWord(word)) add(term, spellingOf(term, word), field);
      // What an issue calls "time zone", code calls `timeZone`.
      const parts = partsOf(word);
      const [first = ''] = parts;
      if (isSignificant(before.part) && isSignificant(first))
        add(`${before.part}_${first}`, `${before.word} ${word}`, field);
      before = { word, part: parts.at(-1) ?? '' };
    }
  }
  return terms;
}

function namesIn(texts: Record<Field, string>): Map<string, Name> {
  const names = new Map<string, Name>();
  let order = 0;
  for (const field of FIELDS) {
    const text = texts[field];
    for (const { 0: word, index } of [...text.matchAll(NAME), ...text.matchAll(RUBY_NAME)]) {
      const isMarked =
        /[`.#]/.test(text[index - 1] ?? '') ||
        /^([`(]|\.\w|::|#\w)/.test(text.slice(index + word.length, index + word.length + 2));
      const isCode = isMarked || /\p{Ll}\p{Lu}|_|\p{Lu}{2}\p{Ll}/u.test(word);
      const name = names.get(word) ?? { counts: noCounts(), isCode, order };
      if (isCode && !names.has(word)) order += 1;
      name.counts[field] += 1;
      name.isCode ||= isCode;
      names.set(word, name);
    }
  }
  return names;
}

function framesIn(text: string): Frame[] {
  const python = [...text.matchAll(PYTHON_FRAME)].map(([, path, line, name, ...notebook]) => ({
    path: path ?? notebook[0] ?? '',
    line: Number(line ?? notebook[1] ?? 0),
    name: name ?? notebook[2],
  }));
  // The last cause is the first that happened.
  const jvm = text
    .split('Caused by:')
    .reverse()
    .flatMap((part) => [...part.matchAll(JVM_FRAME)])
    .map(([, packages = '', name, file, line]) => ({
      path: packages.replaceAll('.', '/') + file,
      name,
      line: Number(line),
    }));
  const others = [...text.matchAll(OTHER_FRAME)].map(([, name, path = '', line]) => ({
    path,
    name,
    line: Number(line),
  }));
  return [...python.reverse(), ...jvm, ...others];
}

function mentionsIn(texts: Record<Field, string>): Mention[] {
  const mentions = new Map<string, Mention>();
  for (const field of FIELDS) {
    for (const line of texts[field].split('\n')) {
      if (/^\s*(at |File ")/.test(line)) continue;
      const isInSentence = field === 'title' || (field === 'prose' && line.split(/\s+/).length > 3);
      for (const [found] of MENTIONS.flatMap((pattern) => [...line.matchAll(pattern)])) {
        const text = found.replace(/\.+$/, '');
        if (!mentions.has(text) && /[./\\]|^[A-Z]\w*file$|^[A-Z]{6,}$/.test(text))
          mentions.set(text, { text, field, isInSentence });
      }
    }
  }
  return [...mentions.values()];
}
