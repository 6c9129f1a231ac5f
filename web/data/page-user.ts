let user: string | undefined;

/** The user whom this page shows, and whose drafts it keeps. Undefined until someone has signed in. */
export function pageUser(): string | undefined {
  return user;
}

/** A page has one user for as long as it lives, so that nothing in its memory can pass to another. False for a second one. */
export function bindPageTo(name: string): boolean {
  user ??= name;
  return user === name;
}
