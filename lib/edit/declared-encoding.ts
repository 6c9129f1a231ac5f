import iconv from 'iconv-lite';

const MAGIC_COMMENT = /^(?:.*\r?\n)?[ \t]*#.*?coding\s*[:=]\s*([\w-]+)/;
const XML_DECLARATION = /^<\?xml[^>]*encoding\s*=\s*["']([\w-]+)/;
/** Unicode is known by its bytes, and the others are names in iconv-lite that are no character sets. */
const NOT_LEGACY = /^(utf|ucs|binary|base64|hex)/i;

/** Python, Ruby and XML read a file in the encoding that it declares, so new text must be written in it. */
export function declaredEncoding(path: string, bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 300);
  const isScript = /\.(py[iwx]?|rb|rake|gemspec)$/.test(path) || /^#!.*(python|ruby)/.test(head);
  const name = (isScript ? MAGIC_COMMENT : XML_DECLARATION).exec(head)?.[1];
  return name && !NOT_LEGACY.test(name) && iconv.encodingExists(name) ? name : undefined;
}
