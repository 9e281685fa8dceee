"""What happens to rows before a model sees them: scaling, feature steps, augmentation."""
