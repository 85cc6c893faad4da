"""All that is done with one text. The names that `evidentiality` exports are public; these modules are not."""
