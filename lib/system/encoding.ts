import { isAscii, isUtf8 } from 'node:buffer';
import chardet from 'chardet';
import iconv from 'iconv-lite';

export interface Encoding {
  name: string;
  byteOrderMark: Buffer;
}

export interface DecodedText {
  text: string;
  encoding: Encoding;
}

const NO_MARK = Buffer.alloc(0);
export const UTF8: Encoding = { name: 'utf-8', byteOrderMark: NO_MARK };

const MARKED_ENCODINGS: Encoding[] = [
  { name: 'utf-8', byteOrderMark: Buffer.from([0xef, 0xbb, 0xbf]) },
  { name: 'utf-32le', byteOrderMark: Buffer.from([0xff, 0xfe, 0, 0]) },
  { name: 'utf-16le', byteOrderMark: Buffer.from([0xff, 0xfe]) },
  { name: 'utf-16be', byteOrderMark: Buffer.from([0xfe, 0xff]) },
];

/**
 * Decodes a file so that encoding the text again gives the same bytes. That is what lets an edit
 * work on strings and still leave every other byte alone. Binary files give nothing.
 */
export function decodeText(bytes: Buffer): DecodedText | undefined {
  const marked = MARKED_ENCODINGS.find(({ byteOrderMark }) =>
    bytes.subarray(0, byteOrderMark.length).equals(byteOrderMark),
  );
  const decoded = marked && decodeExactly(bytes, marked);
  if (decoded) return decoded.text.includes('\0') ? undefined : decoded;

  if (bytes.includes(0)) return undefined;
  // A file that is plain ASCII so far may still have declared another encoding for what is added to it.
  const declared = declaredEncoding(bytes);
  if (isUtf8(bytes) && !(declared && isAscii(bytes))) return { text: bytes.toString('utf8'), encoding: UTF8 };

  for (const name of declared ? [declared, ...likelyEncodings(bytes)] : likelyEncodings(bytes)) {
    const legacy = decodeExactly(bytes, { name, byteOrderMark: NO_MARK });
    if (legacy) return legacy;
  }
  return undefined;
}

export function encodeText(text: string, { name, byteOrderMark }: Encoding): Buffer {
  return Buffer.concat([byteOrderMark, iconv.encode(text, name, { addBOM: false })]);
}

/** The first character that the encoding cannot hold. */
export function findUnencodable(text: string, { name }: Encoding): string | undefined {
  const survives = (character: string): boolean =>
    iconv.decode(iconv.encode(character, name), name, { stripBOM: false }) === character;
  return [...new Set(text)].find((character) => !survives(character));
}

/** Text as a person saved it, in any encoding and with any line ends, as a clean string. */
export function readableText(bytes: Buffer): string | undefined {
  return decodeText(bytes)?.text.replace(/\r\n?/g, '\n');
}

function decodeExactly(bytes: Buffer, encoding: Encoding): DecodedText | undefined {
  const text = iconv.decode(bytes.subarray(encoding.byteOrderMark.length), encoding.name, {
    stripBOM: false,
  });
  return encodeText(text, encoding).equals(bytes) ? { text, encoding } : undefined;
}

function isLegacy(name: string): boolean {
  return iconv.encodingExists(name) && !/^(utf|ucs|base64|hex)/i.test(name);
}

/** As Python, Ruby and XML declare it, in the first two lines. */
function declaredEncoding(bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 300);
  const name = /^(?:.*\r?\n)?\s*(?:#|<\?xml).*?coding\s*[:=]\s*["']?([\w-]+)/.exec(head)?.[1];
  return name && isLegacy(name) ? name : undefined;
}

function likelyEncodings(bytes: Buffer): string[] {
  // Code is mostly ASCII, which misleads the detector, so it sees only the other words. Accents that
  // stand alone are too little to go on, and Western European is the likeliest for them.
  const words = bytes.toString('latin1', 0, 256 * 1024).match(/[\x80-\xff][\x40-\xff]*/g) ?? [];
  const hasOtherScript = words.some((word) => /[\x80-\xff]{3}/.test(word));
  const detected = hasOtherScript ? chardet.analyse(Buffer.from(words.join(' '), 'latin1')) : [];
  return [...detected.map((match) => match.name).filter(isLegacy), 'windows-1252', 'latin1'];
}
