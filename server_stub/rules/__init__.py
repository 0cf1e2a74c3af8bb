"""The combat rules that both battle engines share: attributes, skills, buffs and damage."""
