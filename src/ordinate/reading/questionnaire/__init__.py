"""What a questionnaire is: batteries and their scales, codes that are no rating, and tick boxes."""
