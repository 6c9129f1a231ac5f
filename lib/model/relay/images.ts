import { unseenImage } from '../conversation.ts';

/** For each protocol's type of image, its type of text. */
const TEXT_TYPES: Record<string, string> = { image: 'text', image_url: 'text', input_image: 'input_text' };

/** Another agent's request, with a sentence in place of each image. */
export function replaceImages<T>(value: T): T {
  if (Array.isArray(value)) return value.map(replaceImages) as T;
  if (typeof value !== 'object' || !value) return value;
  const item = value as Record<string, unknown>;
  const type = TEXT_TYPES[String(item.type)];
  if (type) return { type, text: unseenImage('from a tool') } as T;

  // A call's `input` is its arguments, which stay as they are.
  const lists = (item.type ? ['content', 'output'] : ['messages', 'input', 'content']).filter(
    (name) => name in item,
  );
  return { ...value, ...Object.fromEntries(lists.map((name) => [name, replaceImages(item[name])])) };
}
