import type { RequestHandler, Response } from 'express';
import { hasRole, type Role } from '../../contracts/users.ts';
import { HttpProblem } from '../problems.ts';
import { identityOf, isRead } from './auth.ts';

export function requireRole(response: Response, needed: Role): void {
  const { user, role } = identityOf(response);
  if (!hasRole(role, needed))
    throw new HttpProblem(
      403,
      'forbidden',
      `This requires the role ${needed}, and ${user} has the role ${role}.`,
    );
}

/** Applies to all routes registered after it, so that new routes are protected by default. */
export function requireRoleForWrites(role: Role): RequestHandler {
  return (request, response, next) => {
    if (!isRead(request)) requireRole(response, role);
    next();
  };
}
