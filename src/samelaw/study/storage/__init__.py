"""Where a study's things lie: its folder, its ledgers and the store."""
