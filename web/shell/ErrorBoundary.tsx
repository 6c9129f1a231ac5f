import { Component, type ReactNode } from 'react';
import { Notice } from '../ui/Notice.tsx';

/** Catches render errors, such as a page left open during an upgrade loading scripts that no longer exist. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    const reload = (
      <button type="button" onClick={() => location.reload()}>
        Reload
      </button>
    );
    return (
      <Notice tone="danger" action={reload}>
        This page could not be shown. Your drafts are kept. {this.state.error.message}
      </Notice>
    );
  }
}
