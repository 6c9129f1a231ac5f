import { decoded } from '../attachments/files.ts';
import { attributeOf } from '../attachments/mentions.ts';

const MEDIA_LINKS = /<(attachment:[^\s<>#]*#[^\s<>]*)>/g;

/** What a text shows. `target` is a file's name, an address, `id:` and an attachment's id, or `media:` and an id that leads to none. */
export interface Media {
  label: string;
  target: string;
  /** It may be ordinary text, which `label` then holds. */
  isDoubtful?: boolean;
}

/** Jira's media have no address, so they are written into Markdown as links of this kind. */
export function mediaLink({ label, target }: Media): string {
  const [text, place] = [label, target].map((part) => encodeURIComponent(part.toWellFormed()));
  return `<attachment:${text}#${place}>`;
}

const POSSIBLE = 'possibly:';

/** For wiki markup such as `[^abc]`, which means a file only if one has that name. Otherwise it is read as it was written. */
export function possibleMediaLink(source: string, name: string): string {
  return mediaLink({ label: source, target: POSSIBLE + name });
}

export function readMediaLink(link: string): Media | undefined {
  const [match, label = '', target = ''] = /^attachment:([^#]*)#(.*)$/.exec(link) ?? [];
  if (!match) return undefined;
  const place = decoded(target);
  const isDoubtful = place.startsWith(POSSIBLE);
  return { label: decoded(label), target: isDoubtful ? place.slice(POSSIBLE.length) : place, isDoubtful };
}

export function mediaIn(markdown: string): Media[] {
  return [...markdown.matchAll(MEDIA_LINKS)].flatMap(([, link = '']) => readMediaLink(link) ?? []);
}

/** For a text whose files are not fetched. A ticket's version is a hash of this form, so it must not change. */
export function withMediaLabels(markdown: string): string {
  return markdown.replace(MEDIA_LINKS, (_, link) => {
    const { label = '', isDoubtful } = readMediaLink(link) ?? {};
    return isDoubtful ? label : `[attachment${label ? `: ${label}` : ''}]`;
  });
}

/** The id in an ADF node is the media service's. Only the rendered HTML says which attachment has it. */
export function mediaTargetsIn(html: string): Map<string, string> {
  const targets = new Map<string, string>();
  for (const tag of html.match(/<\w[^<>]*\sdata-media-services-id=[^<>]*>/g) ?? []) {
    const link = attributeOf(tag, 'href') || attributeOf(tag, 'src');
    const id = attachmentIdIn(link);
    const target = id ? `id:${id}` : attributeOf(tag, 'data-attachment-name');
    if (target) targets.set(attributeOf(tag, 'data-media-services-id'), target);
  }
  return targets;
}

export function attachmentIdIn(path: string): string | undefined {
  return /(?:^|\/)(?:secure\/(?:attachment|thumbnail)|rest\/api\/\w+\/attachment\/(?:content|thumbnail))\/(\d+)(?:[/?]|$)/.exec(
    path,
  )?.[1];
}
