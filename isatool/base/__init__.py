"""What every layer needs: errors, progress, and safe use of files and folders."""
