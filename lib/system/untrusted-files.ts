import { constants, open, readlink } from 'node:fs/promises';

/** macOS can refuse a link anywhere in a path. Linux cannot, but tells which file it opened. */
const O_NOFOLLOW_ANY = 0x2000_0000;
const IS_MAC = process.platform === 'darwin';

export interface UntrustedFile {
  /** No more than was asked for. */
  bytes: Buffer;
  size: number;
  isExecutable: boolean;
}

/**
 * Reads a regular file in a folder that sandboxed processes can write to. They may put a link anywhere
 * in the path at any moment, so the file is examined only once it is open. `path` must have no link of ours.
 */
export async function readUntrusted(path: string, mostBytes: number): Promise<UntrustedFile | undefined> {
  const flags = constants.O_RDONLY | constants.O_NONBLOCK | (IS_MAC ? O_NOFOLLOW_ANY : constants.O_NOFOLLOW);
  const file = await open(path, flags).catch(() => undefined);
  if (!file) return undefined;
  try {
    const status = await file.stat();
    if (!status.isFile() || (!IS_MAC && (await readlink(`/proc/self/fd/${file.fd}`)) !== path))
      return undefined;
    const { size, mode } = status;
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(Math.min(size, mostBytes)) });
    return { bytes: buffer.subarray(0, bytesRead), size, isExecutable: !!(mode & constants.S_IXUSR) };
  } finally {
    await file.close();
  }
}
