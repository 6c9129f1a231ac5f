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
const LATIN1: Encoding = { name: 'latin1', byteOrderMark: NO_MARK };
const SAMPLE_BYTES = 64 * 1024;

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
export function decodeText(bytes: Buffer, declared?: string): DecodedText | undefined {
  const marked = MARKED_ENCODINGS.find(({ byteOrderMark }) =>
    bytes.subarray(0, byteOrderMark.length).equals(byteOrderMark),
  );
  const decoded = marked && decodeExactly(bytes, marked);
  if (decoded) return decoded.text.includes('\0') ? undefined : decoded;

  if (bytes.includes(0)) return undefined;
  if (isUtf8(bytes) && !(declared && isAscii(bytes))) return { text: bytes.toString('utf8'), encoding: UTF8 };

  const name = declared ?? chardet.detect(bytes.subarray(0, SAMPLE_BYTES)) ?? LATIN1.name;
  // Latin-1 has a character for every byte, so even a file in no known encoding stays editable.
  return decodeExactly(bytes, { name, byteOrderMark: NO_MARK }) ?? decodeExactly(bytes, LATIN1);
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
  if (!iconv.encodingExists(encoding.name)) return undefined;
  const text = iconv.decode(bytes.subarray(encoding.byteOrderMark.length), encoding.name, {
    stripBOM: false,
  });
  return encodeText(text, encoding).equals(bytes) ? { text, encoding } : undefined;
}
