import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  build: {
    outDir: '../dist/web',
    emptyOutDir: true,
    // The content security policy does not allow data: URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    // "use client" is irrelevant without server rendering.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  // The entity decoder's browser build needs a document, which a worker lacks.
  resolve: { conditions: ['worker', ...defaultClientConditions] },
  server: { proxy: { '/api/v1': 'http://127.0.0.1:4852' } },
});
