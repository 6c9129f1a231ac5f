import { download } from '../attachments/download.ts';
import {
  isPlainName,
  type ListedFile,
  NOT_ATTACHED,
  type RemoteFile,
  sitePathOf,
  type TextFiles,
} from '../attachments/files.ts';
import { foreignImage } from '../attachments/texts.ts';
import type { Comment, Service, Thread } from '../service.ts';
import { attachmentIdIn, mediaIn, readMediaLink } from './media.ts';

const RESTRICTED = 'it is in a restricted comment';
const PERHAPS_RESTRICTED = 'a restricted comment has a file that Jira does not name, which may be this one';

function addressOf({ connection }: Service, { id, name }: ListedFile): string {
  const { type, url, apiUrl = url } = connection;
  return type === 'jira'
    ? `${apiUrl}/rest/api/3/attachment/content/${encodeURIComponent(id)}`
    : `${apiUrl}/secure/attachment/${encodeURIComponent(id)}/${isPlainName(name) ? encodeURIComponent(name) : 'file'}`;
}

/**
 * Jira keeps one list for an issue, which has its comments' files too. Only what is on it is fetched.
 * A file that a comment shows belongs to that comment, and every other one to the issue itself.
 */
export function jiraFiles(service: Service) {
  const { connection } = service;

  function sortFiles({ issue, comments }: Thread) {
    const listed = issue?.files ?? [];
    /** Data Center lets files share a name, which then means the newest. */
    const allOf = (target: string): ListedFile[] => {
      const id = /^id:(\d+)$/.exec(target)?.[1] ?? attachmentIdIn(sitePathOf(connection, target) ?? '');
      return listed.filter((file) => (id ? file.id === id : file.name === target));
    };
    const targetsIn = ({ text }: Comment): string[] => [
      ...mediaIn(text).map(({ target }) => target),
      ...(text.match(/https?:\/\/[^\s<>()]+/g) ?? []),
    ];
    const hidden = comments.filter(({ isPrivate }) => isPrivate);
    const restricted = new Set(hidden.flatMap(targetsIn).flatMap(allOf));
    const inComments = new Set(comments.flatMap(targetsIn).flatMap(allOf));
    const hasUnknown = hidden.flatMap(targetsIn).some((target) => target.startsWith('media:'));

    const toRemote = (file: ListedFile): RemoteFile => ({
      ...file,
      download: (deadline) => download(service, addressOf(service, file), deadline),
    });
    return {
      attached: listed
        .filter((file) => !inComments.has(file) && !file.isOfBot)
        .map((file) =>
          hasUnknown ? { id: file.id, name: 'file', unread: PERHAPS_RESTRICTED } : toRemote(file),
        ),

      locate(link: string): RemoteFile | undefined {
        const media = readMediaLink(link);
        const { label, target } = media ?? { label: '', target: link };
        const name = media?.isDoubtful ? target : label;
        const isAddress = !media || /^https?:\/\//.test(target);
        if (isAddress && !attachmentIdIn(sitePathOf(connection, target) ?? ''))
          return media && foreignImage(connection, target);
        const file = allOf(target).at(-1);
        if (file) return restricted.has(file) ? { id: file.id, name, unread: RESTRICTED } : toRemote(file);
        if (media?.isDoubtful) return undefined;
        const unread = target.startsWith('media:')
          ? 'Jira does not say which attachment it is'
          : NOT_ATTACHED;
        return { id: target, name, unread };
      },
    };
  }

  const sorted = new WeakMap<Thread, TextFiles>();
  return async (thread: Thread, comment?: Comment): Promise<TextFiles> => {
    const files = sorted.get(thread) ?? sortFiles(thread);
    sorted.set(thread, files);
    return comment ? { ...files, attached: [] } : files;
  };
}
