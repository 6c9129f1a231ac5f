checks:
  - name: test
    run: node --test
